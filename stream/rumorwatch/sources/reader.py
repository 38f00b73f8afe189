"""One file's records, however it lays them out. It is never held in memory whole."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from rich.console import Console
from rich.progress import Progress

from rumorwatch.errors import InputError
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.json_text import BOM
from rumorwatch.sources import json_records, tables
from rumorwatch.sources.batch import Batch, Line

_READ_BYTES = 2**18
_GZIP = b"\x1f\x8b"
_OTHER_FILES = {
    b"\xff\xfe": "is UTF-16; save it as UTF-8",
    b"\xfe\xff": "is UTF-16; save it as UTF-8",
    b"PK\x03\x04": "is a workbook or a zip archive; save it as CSV, or unpack it",
    b"PAR1": "is Parquet; convert it to JSON Lines",
    b"Obj\x01": "is Avro; convert it to JSON Lines",
    b"\xfd7zXZ": "is compressed with xz; unpack it",
}


def read_file(path: Path, column: str = "id") -> Iterator[Batch]:
    """`-` is standard input. A table is known by a header that has `column`."""
    piped = str(path) == "-"
    origin, number = "standard input" if piped else str(path), 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
            file = cast(io.BufferedReader, raw)
            source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            bar = stack.enter_context(_progress(file))
            task = bar.add_task(path.name, total=None if piped else path.stat().st_size)
            for lines in _records(iter(partial(source.read1, _READ_BYTES), b""), column, origin):
                number = lines[-1].number if lines else number
                yield Batch(origin, lines, may_pause=not file.seekable())
                if not bar.disable:
                    bar.update(task, completed=file.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        damage = Rejected("invalid_json", f"the gzip file is damaged from here on: {error}")
        yield Batch(origin, [Line(number + 1, b"", problem=damage)])
    except OSError as error:
        raise InputError(f"cannot read {origin}: {error.strerror}") from error


def _progress(file: BinaryIO) -> Progress:
    shown = sys.stderr.isatty() and file.seekable()
    console = Console(stderr=True, markup=False)
    return Progress(
        console=console, transient=True, disable=not shown, redirect_stdout=sys.stdout.isatty()
    )


def _records(chunks: Iterator[bytes], column: str, origin: str) -> Iterator[list[Line]]:
    start = b""
    for chunk in chunks:  # a pipe may give less than a line at a time
        start += chunk
        if b"\n" in start.lstrip() or len(start) >= _READ_BYTES:
            break
    for signature, remedy in _OTHER_FILES.items():
        if start.startswith(signature):
            raise InputError(f"{origin} {remedy}")
    start = start.removeprefix(BOM)
    whole, first = chain([start], chunks), start.lstrip().partition(b"\n")[0].rstrip()
    if first == b"{" or (first.startswith(b"[") and first[1:].lstrip()[:1] in b"{]"):
        return json_records.by_object(whole)
    if first.startswith((b":", b"event:")):
        return json_records.by_event(whole)
    if header := tables.find_header(start.splitlines(), column):
        text = io.TextIOWrapper(io.BufferedReader(_Chunks(whole)), "utf-8", "surrogateescape", "")
        return tables.by_row(text, header)
    if b"\n" not in start and b"}\r{" in start:
        return json_records.by_line(chunk.replace(b"\r", b"\n") for chunk in whole)
    return json_records.by_line(whole)


class _Chunks(io.RawIOBase):
    """Chunks as a file, since the start of a pipe cannot be read twice."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)
