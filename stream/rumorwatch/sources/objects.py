"""Python's own values as JSON records: dicts, and the rows of DataFrames and Arrow tables."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

import msgspec

from rumorwatch.formats.errors import Rejected
from rumorwatch.sources.batch import Batch, Line, batched
from rumorwatch.sources.columns import Columns, Subject

_FRAME_ROWS = 2000


def read_objects(values: Any, origin: str, subject: Subject, columns: Columns) -> Iterator[Batch]:
    """A value is a dict, or JSON as a string or as bytes. Values are numbered from 1."""
    for lines in batched(line_of(at, value) for at, value in enumerate(_each(values), 1)):
        yield Batch(origin, columns.in_json(lines, subject), is_table=hasattr(values, "columns"))


def line_of(number: int, value: Any) -> Line:
    try:
        if isinstance(value, str):
            return Line(number, value.encode(errors="replace"))
        if isinstance(value, bytes | bytearray):
            return Line(number, bytes(value))
        return Line(number, _encode(value._asdict() if hasattr(value, "_asdict") else value))
    except (TypeError, ValueError, RecursionError) as error:
        return Line(number, b"", problem=Rejected("invalid_event", str(error)))


def arrow_rows(batch: Any) -> list[dict[str, Any]]:
    import pyarrow as pa

    columns = []
    for column in batch.columns:
        if pa.types.is_timestamp(column.type):  # Python has no nanoseconds
            column = column.cast(pa.timestamp("us"), safe=False)
        values = column.to_pylist()
        if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
            values = [value and value.decode(errors="replace") for value in values]
        columns.append(values)
    keys = batch.schema.names
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def _each(values: Any) -> Iterable[Any]:
    """Frames are known by their methods, so that none of their libraries is needed."""
    if isinstance(values, Mapping):
        return [values]
    if hasattr(values, "iter_rows"):  # polars
        rows: Iterable[Any] = values.iter_rows(named=True)
        return rows
    if hasattr(values, "to_batches"):  # Arrow
        return (row for batch in values.to_batches(_FRAME_ROWS) for row in arrow_rows(batch))
    if hasattr(values, "iloc") and hasattr(values, "columns"):  # pandas
        named = [name for name in values.index.names if name and name not in values.columns]
        frame = values.reset_index(named) if named else values
        parts = (frame.iloc[at : at + _FRAME_ROWS] for at in range(0, len(frame), _FRAME_ROWS))
        return (row for part in parts for row in part.to_dict("records"))
    each: Iterable[Any] = values
    return each


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # numpy. Its finest times become epoch nanoseconds, which are read
        return value.tolist()
    return str(value)  # a column that is not ours must not cost its row


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
