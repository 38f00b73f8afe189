"""Which of a file's columns or keys are read, and as what."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from rumorwatch.formats import MAX_RECORD_BYTES, connect, names
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.feedback import Feedback
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.native import Event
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


EVENTS = _subject("id", Event.__struct_fields__, names.NAMES)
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
        if subject.key not in map(subject.field_of.get, read):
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
        if subject is CHECKS:
            return {key: value for key, value in record.items() if key not in chosen.values()} | own
        # Only flat fields are kept, or a platform's decoder would read the record in its own way.
        places = names.sources(record)
        if subject is EVENTS and "id" not in own and "id" not in places:
            return None
        kept = {field: record[field] for field in subject.fields if field in record}
        for role, sources in places.items():
            for key, inner in sources if names.FIELD_OF[role] not in own else ():
                path = f"{key}.{inner}" if inner else key
                if path not in chosen.values() and (value := _at(record, path)) is not _ABSENT:
                    kept[path] = value
        return kept | own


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
