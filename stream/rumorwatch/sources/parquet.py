"""The rows of a Parquet file, as JSON records."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from rumorwatch.formats import MAX_RECORD_BYTES, too_large
from rumorwatch.sources.batch import Line
from rumorwatch.sources.containers import READ_BYTES, Unreadable
from rumorwatch.sources.objects import arrow_rows, line_of

_ROWS_PER_READ = 128
_SWOLLEN_BYTES = 4 * MAX_RECORD_BYTES
_SWOLLEN_TIMES = 100


def parquet_rows(file: IO[bytes]) -> Iterator[Line]:
    number = 0
    try:
        table = ParquetFile(file, buffer_size=READ_BYTES, pre_buffer=False)
        for index in range(table.num_row_groups):
            if _swollen(group := table.metadata.row_group(index)):
                yield from (
                    Line(number + at + 1, b"", problem=too_large()) for at in range(group.num_rows)
                )
                number += group.num_rows
                continue
            for batch in table.iter_batches(_ROWS_PER_READ, [index], use_threads=False):
                for row in arrow_rows(batch):
                    yield line_of(number := number + 1, row)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise Unreadable(f"is damaged or cut off, as Parquet: {error}") from None


def _swollen(group: Any) -> bool:
    """A cell cannot be measured until it is in memory, but the sizes of its column give it away."""
    for column in map(group.column, range(group.num_columns)):
        size = column.total_uncompressed_size
        packed = column.total_compressed_size * _SWOLLEN_TIMES
        if size > _SWOLLEN_BYTES and size > min(packed, group.num_rows * MAX_RECORD_BYTES):
            return True
    return False
