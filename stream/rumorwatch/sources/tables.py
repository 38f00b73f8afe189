"""The rows of a CSV or TSV file, as JSON records."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from rumorwatch.formats.errors import Rejected
from rumorwatch.sources.batch import Line

_ROWS_PER_BATCH = 2000
_TITLE_LINES = 20
_ID_COLUMNS = ("id", "parent_id", "root_id", "edit_id", "cascade_id")
_COLUMNS = (
    *_ID_COLUMNS,
    *("kind", "created_at", "text", "expected_size", "label", "reference", "story"),
)
_BY_LETTERS = {name.replace("_", ""): name for name in _COLUMNS}
_NULLS = frozenset({"", "null", "none", "nan", "na", "n/a", "\\n"})
_WHOLE_FLOAT = re.compile(r"(\d+)\.0")
_EXACT_DIGITS = 15
_DAY_NUMBER = re.compile(r"[45]\d{4}[.,]\d{4,}")


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str | None]


def find_header(start: Sequence[bytes], wanted: str) -> Header | None:
    """The first row with the column `wanted`. It may follow a title."""
    for number, line in enumerate(start[:_TITLE_LINES], 1):
        if line.lstrip().startswith(b"{"):
            break
        for separator in ",;\t|":
            text = line[:10_000].decode(errors="replace")
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            names = [_BY_LETTERS.get(re.sub(r"[\s_-]", "", cell.lower())) for cell in cells]
            if wanted in names:
                return Header(number, separator, names)
    return None


def by_row(lines: Iterable[str], header: Header) -> Iterator[list[Line]]:
    rows = _rows(islice(lines, header.line, None), header)
    while batch := list(islice(rows, _ROWS_PER_BATCH)):
        yield batch


def _rows(lines: Iterator[str], header: Header) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        number = header.line + reader.line_num + 1
        try:
            cells = next(reader, None)
            if cells is None:
                return
            if any(map(str.strip, cells)):
                yield Line(number, msgspec.json.encode(_record(cells, header)))
        except UnicodeEncodeError:
            yield _unusable(number, "the row is not UTF-8; save the file as CSV UTF-8")
        except csv.Error as error:
            last = header.line + reader.line_num
            yield _unusable(number, f"the quoting is broken from here to line {last}: {error}")
        except ValueError as error:
            yield _unusable(number, str(error))


def _unusable(number: int, cause: str) -> Line:
    return Line(number, b"", problem=Rejected("invalid_event", cause))


def _record(cells: list[str], header: Header) -> dict[str, Any]:
    width = len(header.names)
    # Editors strip trailing tabs. Any other short row was cut off, and may have lost its parent.
    if any(cells[width:]) or (len(cells) < width and header.separator != "\t"):
        raise ValueError(f"the row has {len(cells)} cells and the header has {width}")
    padded = [*cells, *[""] * width]
    return {
        name: _value(name, cell) for name, cell in zip(header.names, padded, strict=False) if name
    }


def _value(name: str, cell: str) -> Any:
    if name == "text":
        return cell
    cell = cell.strip()
    return None if cell.lower() in _NULLS else _CONVERSIONS.get(name, str)(cell)


def _whole(cell: str) -> str:
    """pandas writes a column of integers that has gaps as floats."""
    if not (found := _WHOLE_FLOAT.fullmatch(cell)):
        return cell
    if len(found[1]) > _EXACT_DIGITS:
        raise ValueError(f"the id {cell} was rounded; keep ids as text")
    return found[1]


def _time(cell: str) -> str:
    if _DAY_NUMBER.fullmatch(cell):
        raise ValueError(f"created_at {cell} is a spreadsheet's day number; format it as a date")
    return cell


def _size(cell: str) -> int:
    if not (whole := _whole(cell)).isdecimal():
        raise ValueError(f"expected_size {cell[:40]!r} is not a whole number in plain digits")
    return int(whole)


_CONVERSIONS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(_ID_COLUMNS, _whole),
    **{"kind": str.lower, "created_at": _time, "expected_size": _size},
}
