"""A fact-check, as it comes on the feedback topic or in a file."""

import hashlib
import re
from typing import Any, get_args

import msgspec

from rumornet.cascade.post import kept_text
from rumorwatch.formats import MAX_RECORD_BYTES, connect, too_large
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.ids import Id, checked_id
from rumorwatch.formats.json_text import parse_json
from rumorwatch.stories.fact_check import FactCheck, Label, Scope, story_target, withdrawal_key

SCHEMA = 1
_MAX_REFERENCE_CHARS = 2000
_IDS = ("id", "cascade_id", "story", "story_id")
_LABELS: dict[str, Label] = {label: label for label in get_args(Label)}


class Feedback(msgspec.Struct):
    """A fact-check of a cascade, a story or a claim. A label of null or `withdraw` withdraws it."""

    label: str | bool | None
    id: Id | None = None
    cascade_id: Id | None = None
    text: str | None = None
    reference: str | None = None
    story: Id | None = None
    scope: Scope | None = None
    reviewer: str | None = None
    note: str | None = None
    story_id: Id | None = None
    checked_at: str | float | None = None
    schema: int = SCHEMA


def parse(value: bytes | None) -> Feedback:
    if not value:
        raise Rejected("empty", "the record has no value; withdraw a check with a null label")
    if len(value) > MAX_RECORD_BYTES:
        raise too_large()
    record: Any = connect.unwrap(parse_json(value))
    if isinstance(record, dict):  # a DataFrame makes floats of a column of ids that has gaps
        record |= {key: repr(record[key]) for key in _IDS if isinstance(record.get(key), float)}
    try:
        return msgspec.convert(record, Feedback)
    except msgspec.ValidationError as error:
        raise Rejected("invalid_event", str(error)[:200]) from None


def to_check(feedback: Feedback, version: tuple[int, int, int]) -> FactCheck:
    try:
        return _to_check(feedback, version)
    except ValueError as error:
        raise Rejected("invalid_event", str(error)) from None


def _to_check(feedback: Feedback, version: tuple[int, int, int]) -> FactCheck:
    if feedback.schema != SCHEMA:
        raise ValueError(f"it has schema {feedback.schema}; this release reads schema {SCHEMA}")
    own_id, cascade_id, story_id = (
        None if named in (None, "") else checked_id(str(named))
        for named in (feedback.id, feedback.cascade_id, feedback.story_id)
    )
    if cascade_id:  # a sheet of alerts has both, and its rows are cascades
        story_id = None
    text = kept_text(feedback.text).strip() or None
    label = None if withdraws(feedback) else parse_label(str(feedback.label))
    if not (cascade_id or story_id or text or (own_id and label is None)):
        raise ValueError("there is neither a cascade_id, a story_id nor a text")
    if len(feedback.reference or "") > _MAX_REFERENCE_CHARS:
        raise ValueError(f"the reference is over {_MAX_REFERENCE_CHARS:,} characters")
    digest = hashlib.sha256((text or "").encode()).hexdigest()[:16]
    named = f"cascade_id:{cascade_id}" if cascade_id else story_id and f"story_id:{story_id}"
    key = own_id or named or f"text:{digest}"
    if label:
        about = (cascade_id, text, feedback.reference, feedback.scope, story_id)
        return FactCheck(key, version, label, *about)
    if (target := story_target(story_id) if story_id else cascade_id) and not own_id:
        return FactCheck(withdrawal_key(target), version, None, cascade_id, story_id=story_id)
    return FactCheck(key, version, None)


def withdraws(feedback: Feedback) -> bool:
    return feedback.label is None or str(feedback.label).strip().lower() == "withdraw"


def parse_label(spelling: str) -> Label:
    name = re.sub(r"^non[ _]?r", "non-r", spelling.strip().lower().replace("rumour", "rumor"))
    if name not in _LABELS:
        raise ValueError(f"unknown label {spelling[:40]!r}; use one of {', '.join(_LABELS)}")
    return _LABELS[name]
