"""Which of a file's columns or keys are read, and as what."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, get_args

import msgspec

from rumornet.cascade.post import Kind
from rumorwatch.formats import MAX_RECORD_BYTES, connect, decode, names, native, reader_of, rows
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.feedback import Feedback
from rumorwatch.formats.json_text import parse_json
from rumorwatch.sources.batch import Line

_ABSENT = object()


class Subject(NamedTuple):
    """What a file's rows are."""

    key: str
    """The field by which a table's header is known."""
    fields: Sequence[str]
    spellings: Mapping[str, str]
    """From the letters of each name that is read, to the name."""
    field_of: Mapping[str, str]
    """From each of those names to the field that it fills."""


def _subject(key: str, fields: Sequence[str], with_usual_names: Iterable[str]) -> Subject:
    wanted = set(with_usual_names)
    field_of = {field: field for field in fields} | {
        name: names.FIELD_OF[role]
        for role, row in names.NAMES.items()
        if names.FIELD_OF[role] in wanted
        for name in row
    }
    return Subject(key, fields, names.spellings(reversed(field_of)), field_of)


EVENTS = _subject("id", native.Event.__struct_fields__, names.NAMES)
CHECKS = _subject("label", [f for f in Feedback.__struct_fields__ if f != "schema"], ())
SHEET = _subject("label", ("label", "story", "text", "created_at"), ("text", "created_at"))
FIELDS = tuple(dict.fromkeys([*EVENTS.fields, *CHECKS.fields, *SHEET.fields]))


class Columns:
    """The user's own names for fields. Each holds in the files that have it, in place of the usual
    names. An empty name means that nothing holds the field."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self._chosen = dict(chosen or {})
        self._met: set[str] = set()
        if unknown := [field for field in self._chosen if field not in FIELDS]:
            raise ValueError(f"{unknown[0]!r} is no field; use one of {', '.join(FIELDS)}")

    def unmet(self) -> list[str]:
        """The choices of events' fields that no file has had a column for."""
        wanted = self._for(EVENTS).items()
        return [f"{field}={name}" for field, name in wanted if name and field not in self._met]

    def in_header(self, cells: Sequence[str], subject: Subject) -> list[tuple[int, str]] | None:
        """The place and name of each column to read. None if this row is not the header."""
        spelled = [names.letters(cell) for cell in cells]
        own: dict[str, int | None] = {}
        for field, name in self._for(subject).items():
            if not name:
                own[field] = None
            elif name in cells or names.letters(name) in spelled:
                own[field] = (
                    cells.index(name) if name in cells else spelled.index(names.letters(name))
                )
        read = {field: at for field, at in own.items() if at is not None}
        taken = set(read.values())
        for at, (cell, key) in enumerate(zip(cells, spelled, strict=True)):
            if at in taken:
                continue
            if usual := subject.spellings.get(key):
                if subject.field_of[usual] not in own:
                    read.setdefault(usual, at)
            elif subject is EVENTS and "parent_id" not in own and names.looks_like_a_parent(cell):
                read.setdefault(cell, at)  # so that its values can be looked at, and warned of
        fields = [subject.field_of.get(name) for name in read]
        of_accounts = {"kind", "author_id"} <= {*fields} and len(read) == len(cells)
        if subject.key not in fields and not of_accounts:
            return None
        self._met.update(own)
        return [(at, name) for name, at in read.items()]

    def in_json(self, lines: list[Line], subject: Subject) -> list[Line]:
        """Records that have none of the user's names stay as they are."""
        if chosen := self._for(subject):
            for line in lines:
                with suppress(Rejected):  # its decoder will say so
                    small = len(line.value) <= MAX_RECORD_BYTES
                    record = connect.unwrap(parse_json(line.value)) if small else None
                    if isinstance(record, dict) and (new := self._renamed(record, chosen, subject)):
                        line.value = msgspec.json.encode(new)
        return lines

    def _for(self, subject: Subject) -> dict[str, str]:
        return {field: name for field, name in self._chosen.items() if field in subject.fields}

    def _renamed(
        self, record: dict[str, Any], chosen: Mapping[str, str], subject: Subject
    ) -> dict[str, Any] | None:
        found = {field: _at(record, name) if name else None for field, name in chosen.items()}
        if not (own := {field: value for field, value in found.items() if value is not _ABSENT}):
            return None
        self._met.update(own)
        if subject is EVENTS and reader_of(record) not in (rows, None):
            if not (record := _as_native(record)):
                return None
        elif subject is EVENTS and "id" not in own and not rows.recognizes(record):
            return None
        replaced = {*chosen.values()}
        for role, places in names.sources(record).items() if subject is not CHECKS else ():
            if names.FIELD_OF[role] in own:
                replaced.update(key for key, _ in places)
        kept = {key: value for key, value in record.items() if key not in replaced}
        # A `root_id` marks it as ours, whichever platform's names are left in it.
        return ({"root_id": None} if subject is EVENTS else {}) | kept | own


def _as_native(record: dict[str, Any]) -> dict[str, Any]:
    """A platform's record of one post, with the edge that only its decoder can find. Else empty."""
    with suppress(Rejected, Ignored):
        found = decode(msgspec.json.encode(record), 0) if rows.recognizes(record) else []
        if own := [post for post in found if post.kind in get_args(Kind)]:
            return dict(parse_json(native.encode(own[-1])))  # embedded posts come first
    return {}


def _at(record: Any, path: str) -> Any:
    """A key, spelt in any case, or keys with dots between."""
    if not isinstance(record, dict):
        return _ABSENT
    if path in record:
        return record[path]
    outer, _, inner = path.partition(".")
    if inner and outer in record:
        return _at(record[outer], inner)
    wanted = names.letters(path)
    return next((value for key, value in record.items() if names.letters(key) == wanted), _ABSENT)
