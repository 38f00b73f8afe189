"""Others' fact-checks, as records of our own. They come in bulk, so an unusable one is skipped."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from rumorwatch.errors import InputError
from rumorwatch.formats import claim_reviews, feedback, names
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.ratings import RATINGS, rating_name
from rumorwatch.sources.batch import Batch, Line, listed, printable
from rumorwatch.sources.columns import Columns, Subject
from rumorwatch.sources.reader import read_file
from rumorwatch.stories.fact_check import Label

_SHOWN = "CURRENTLY_RATED_HELPFUL"

log = logging.getLogger(__name__)


def _table(key: str, *others: str) -> Subject:
    fields = (key, *others)
    return Subject(key, fields, names.spellings(fields), {field: field for field in fields})


_NOTES = _table("classification", "noteId", "tweetId", "currentStatus")
_STATUSES = _table("currentStatus", "noteId")
_RATINGS = _table("rating", "label")


class Importer:
    """`ratings` adds to our own table. `note_status` says which Community Notes were shown."""

    def __init__(self, ratings: Path | None = None, note_status: Path | None = None) -> None:
        self._note_status = note_status
        self._labels = RATINGS | (dict(_read_ratings(ratings)) if ratings else {})
        self._unknown: Counter[str] = Counter()
        self._unshown = self._unusable = 0

    def converted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Our own records pass as they are."""
        for batch in batches:
            yield batch._replace(lines=[new for line in batch.lines for new in self._convert(line)])

    def notes(self, path: Path) -> Iterator[Batch]:
        """The Community Notes that were shown."""
        for batch in read_file(path, _NOTES, Columns()):
            yield batch._replace(lines=[new for line in batch.lines for new in self._note(line)])

    def report_skipped(self, origin: str) -> bool:
        """Logs what has been left out since the last call. Returns whether there was any."""
        reasons = []
        if unknown := self._unknown:
            named = listed([f"'{name[:30]}' ({count:,})" for name, count in unknown.most_common()])
            reasons.append(
                f"{unknown.total():,} with an unknown rating: {named}. Label them with --ratings"
            )
        if self._unshown:
            hint = "" if self._note_status else ". Give noteStatusHistory with --note-status"
            reasons.append(
                f"{self._unshown:,} Community Notes that are not known to be shown{hint}"
            )
        if self._unusable:
            reasons.append(f"{self._unusable:,} that are damaged, or name no claim or post")
        self._unknown, self._unshown, self._unusable = Counter(), 0, 0
        for reason in reasons:
            log.warning("%s: skipped %s", printable(origin), reason)
        return bool(reasons)

    @cached_property
    def _shown_notes(self) -> set[str]:
        rows = _rows(self._note_status, _STATUSES) if self._note_status else ()
        return {row["noteId"] for row in rows if row["currentStatus"] == _SHOWN}

    def _convert(self, line: Line) -> Iterator[Line]:
        record = None
        with suppress(Rejected):  # our own decoder will say so
            record = None if line.problem else parse_json(line.value)
        if not claim_reviews.recognizes(record):
            yield line
            return
        found = list(claim_reviews.rated_claims(record))
        self._unusable += not found
        for text, rating, reference, reviewer, date in found:
            yield from self._rated(
                line, rating, text=text, reference=reference, reviewer=reviewer, checked_at=date
            )

    def _note(self, line: Line) -> Iterator[Line]:
        row = {} if line.problem else parse_json(line.value)
        if not (note_id := row.get("noteId")):
            self._unusable += 1
        elif row.get("currentStatus") != _SHOWN and note_id not in self._shown_notes:
            self._unshown += 1
        else:
            yield from self._rated(
                line,
                row.get("classification") or "",
                id=f"note:{note_id}",
                cascade_id=row.get("tweetId"),
                reference=f"https://x.com/i/birdwatch/n/{note_id}",
                reviewer="Community Notes",
            )

    def _rated(self, line: Line, rating: str, **fields: Any) -> Iterator[Line]:
        if (label := self._labels.get(rating_name(rating))) is None:
            self._unknown[rating] += 1
            return
        record = msgspec.json.encode({"label": label, "note": rating, **fields})
        try:
            feedback.to_check(feedback.parse(record), (0, 0, 0))
        except Rejected:
            self._unusable += 1
        else:
            yield Line(line.number, record)


def has_notes(path: Path) -> bool:
    """A pipe can be read only once, so it is never taken for Community Notes."""
    first = next(read_file(path, _NOTES, Columns()), None) if path.is_file() else None
    if not (first and first.is_table and first.lines) or "label" in map(
        names.letters, first.unused
    ):
        return False
    return any(b'"noteId"' in line.value for line in first.lines)


def _read_ratings(path: Path) -> Iterator[tuple[str, Label]]:
    for row in _rows(path, _RATINGS):
        try:
            yield rating_name(str(row["rating"])), feedback.parse_label(str(row["label"]))
        except ValueError as error:
            raise InputError(printable(f"{path}, rating {row['rating']!r}: {error}")) from None


def _rows(path: Path, subject: Subject) -> Iterator[dict[str, Any]]:
    for batch in read_file(path, subject, Columns()):
        for line in batch.lines:
            row = None
            with suppress(Rejected):
                row = None if line.problem else parse_json(line.value)
            if not isinstance(row, dict) or not row.keys() >= {*subject.fields}:
                cause = line.problem or f"it needs {' and '.join(subject.fields)}"
                raise InputError(printable(f"{batch.origin}, line {line.number}: {cause}"))
            yield row
        if batch.failure:
            raise InputError(printable(batch.failure))
