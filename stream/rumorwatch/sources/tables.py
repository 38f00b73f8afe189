"""The rows of a CSV or TSV file, as JSON records."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

import msgspec

from rumorwatch.formats import MAX_RECORD_BYTES, names, too_large
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.ids import NULLS
from rumorwatch.sources.batch import Line, batched
from rumorwatch.sources.columns import Columns, Subject
from rumorwatch.sources.containers import READ_BYTES

TITLE_LINES = 20
_LONGEST_HEADER = 100_000
_SEPARATORS = ",;\t|"
_TEXTS = frozenset(names.NAMES["text"])


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    read: list[tuple[int, str]]

    def unused(self) -> tuple[str, ...]:
        places = {at for at, _ in self.read}
        return tuple(cell for at, cell in enumerate(self.cells) if cell and at not in places)


def find_header(start: Sequence[bytes], subject: Subject, columns: Columns) -> Header | None:
    """The first row that has the subject's key. It may follow a title."""
    for number, line in enumerate(start[:TITLE_LINES], 1):
        if line.lstrip().startswith(b"{"):
            break
        for separator, cells in sorted(_splits(line), key=lambda split: -len(split[1])):
            if read := columns.in_header(cells, subject):
                return Header(number, separator, cells, read)
    return None


def likely_header(start: Sequence[bytes]) -> list[str]:
    return max((cells for line in start[:TITLE_LINES] for _, cells in _splits(line)), key=len)


def _splits(line: bytes) -> Iterator[tuple[str, list[str]]]:
    text = line[:_LONGEST_HEADER].decode(errors="replace")
    for separator in _SEPARATORS:
        yield separator, next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def by_row(file: TextIO, header: Header) -> Iterator[list[Line]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    return batched(_rows(_Lines(file, header.line), header))


class _Lines:
    """A file's lines for csv.reader, which by itself would hold a row of any size."""

    def __init__(self, file: TextIO, skipped: int) -> None:
        self._read = file.readline
        self.number = skipped
        self.row_chars = self.row_quotes = 0
        for _ in range(skipped):
            self._read(MAX_RECORD_BYTES)

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        if not (line := self._read(MAX_RECORD_BYTES + 1)):
            raise StopIteration
        self.number += 1
        self.row_chars += len(line)
        self.row_quotes += line.count('"')
        if self.row_chars > MAX_RECORD_BYTES:
            self._skip_row(line)
            raise too_large()
        return line

    def _skip_row(self, piece: str) -> None:
        """To the first end of a line that is outside quotes."""
        while not (ended := piece.endswith(("\n", "\r"))) or self.row_quotes % 2:
            if not (piece := self._read(READ_BYTES)):
                return
            self.number += ended
            self.row_quotes += piece.count('"')


def _rows(lines: _Lines, header: Header) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        number, lines.row_chars, lines.row_quotes = lines.number + 1, 0, 0
        try:
            cells = next(reader, None)
            if cells is None:
                return
            if any(map(str.strip, cells)) and cells != header.cells:  # joined files repeat it
                yield Line(number, msgspec.json.encode(_record(cells, header)))
        except Rejected as rejected:
            span = f"; it ends on line {lines.number}" if lines.number > number else ""
            yield Line(number, b"", problem=Rejected(rejected.reason, f"{rejected}{span}"))
        except UnicodeEncodeError:
            yield _unusable(number, "the row is not UTF-8; save the file as CSV UTF-8")
        except csv.Error as error:
            cause = f"the quoting is broken from here to line {lines.number}: {error}"
            yield _unusable(number, cause)


def _unusable(number: int, cause: str) -> Line:
    return Line(number, b"", problem=Rejected("invalid_event", cause))


def _record(cells: list[str], header: Header) -> dict[str, str | None]:
    if len(cells) != (width := len(header.cells)):
        # Editors strip trailing tabs. Any other short row was cut off, and may lack its parent.
        if any(cells[width:]) or (len(cells) < width and header.separator != "\t"):
            cause = f"the row has {len(cells)} cells and the header has {width}"
            raise Rejected("invalid_event", cause)
        cells += [""] * (width - len(cells))
    record: dict[str, str | None] = {}
    for at, name in header.read:
        if name in _TEXTS:
            record[name] = cells[at]
        else:
            cell = cells[at].strip()
            record[name] = None if cell.lower() in NULLS else cell
    return record
