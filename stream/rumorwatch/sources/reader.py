"""One file's records, whatever holds them and however they lie. It is never in memory whole."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from rich.console import Console
from rich.progress import Progress

from rumorwatch.formats.json_text import BOM
from rumorwatch.sources import containers, json_records, tables
from rumorwatch.sources.batch import Batch, Line, batched, listed
from rumorwatch.sources.columns import Columns, Subject
from rumorwatch.sources.containers import READ_BYTES, Content, Unreadable

_MAX_DEPTH = 6
_OTHER_FILES = {
    b"\xff\xfe": "is UTF-16; save it as UTF-8",
    b"\xfe\xff": "is UTF-16; save it as UTF-8",
    b"\xd0\xcf\x11\xe0": "is a workbook; save it as CSV UTF-8",
    b"Obj\x01": "is Avro; convert it to JSON Lines or Parquet",
    b"ARROW1": "is Arrow or Feather; convert it to Parquet",
    b"SQLite format 3": "is a SQLite database; export its table as CSV",
    b"7z\xbc\xaf": "is a 7-Zip archive; unpack it",
    b"Rar!\x1a": "is a RAR archive; unpack it",
    b"\x04\x22\x4d\x18": "is compressed with LZ4; unpack it",
    b"%PDF-": "is a PDF document",
    b"version https://git-lfs": "is a Git LFS pointer, not the data; run `git lfs pull`",
}
_MARKUP = re.compile(rb"(?i)\s*<(?:!doctype|html|\?xml)")
_SCRIPT = re.compile(rb"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.tweets_\w+)\s*=")
_OBJECTS = re.compile(  # an array, or an object that does not end with its first line
    rb"\s*(?:\[\s*(?:[{\[\]]|$)|\{(?:[^\n]*(?:[{\[]|\},))?[ \t\r]*\n|\{[^\n]*,[ \t\r]*\n[ \t])"
)


def read_file(path: Path, subject: Subject, columns: Columns) -> Iterator[Batch]:
    """`-` is standard input. What cannot be read is a batch's `failure`, and costs nothing else."""
    piped = str(path) == "-"
    origin = "standard input" if piped else str(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
        except OSError as error:
            yield Batch(origin, [], failure=f"cannot read {origin}: {error.strerror}")
            return
        seekable = file if file.seekable() else None
        bar = stack.enter_context(_progress(file))
        task = bar.add_task(path.name, total=None if piped else path.stat().st_size)
        content = partial(Content, containers.chunks_of(file), seekable)
        for batch in _Reader(subject, columns).batches(content, origin, 0):
            yield batch._replace(may_pause=not seekable)
            if not bar.disable:
                bar.update(task, completed=file.tell())


def _progress(file: IO[bytes]) -> Progress:
    shown = sys.stderr.isatty() and file.seekable()
    console = Console(stderr=True, markup=False)
    return Progress(
        console=console, transient=True, disable=not shown, redirect_stdout=sys.stdout.isatty()
    )


class _Reader:
    def __init__(self, subject: Subject, columns: Columns) -> None:
        self._subject, self._columns = subject, columns

    def batches(self, opened: Callable[[], Content], origin: str, depth: int) -> Iterator[Batch]:
        try:
            content = opened()
            if (members := containers.members(content)) is None:
                yield from self._records(content, origin)
            elif depth == _MAX_DEPTH:
                raise Unreadable(f"is packed more than {_MAX_DEPTH} deep")
            else:
                for name, read in members:
                    inner = f"{origin}/{name}" if name else origin
                    yield from self.batches(lambda: Content(read()), inner, depth + 1)  # noqa: B023
        except Unreadable as error:
            yield Batch(origin, [], failure=f"{origin} {error}")
        except (*containers.DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                yield Batch(origin, [], failure=f"cannot read {origin}: {error.strerror}")
            else:
                yield Batch(origin, [], failure=f"{origin} is damaged or cut off: {error}")

    def _records(self, content: Content, origin: str) -> Iterator[Batch]:
        for signature, remedy in _OTHER_FILES.items():
            if content.start.startswith(signature):
                raise Unreadable(remedy)
        content.start = content.start.removeprefix(BOM)
        with ExitStack() as stack:
            if is_parquet := content.start.startswith(b"PAR1"):
                from rumorwatch.sources.parquet import parquet_rows

                parts = batched(parquet_rows(stack.enter_context(content.seekable_file())))
            elif header := self._header(content):
                text = io.TextIOWrapper(content.file(), "utf-8", "surrogateescape", "")
                unused = header.unused()
                yield from (
                    Batch(origin, rows, unused=unused, is_table=True)
                    for rows in tables.by_row(text, header)
                )
                return
            else:
                parts = _json_layout(content)
            for lines in parts:
                yield Batch(
                    origin, self._columns.in_json(lines, self._subject), is_table=is_parquet
                )

    def _header(self, content: Content) -> tables.Header | None:
        """None if the file is JSON. Reads no further than it must, since a pipe may pause."""
        while True:
            start = content.start
            enough = content.ended or len(start) >= READ_BYTES
            if _SCRIPT.match(start) or start.lstrip().startswith((b":", b"event:")):
                return None
            if _MARKUP.match(start):
                raise Unreadable("is HTML or XML; if it was downloaded, that may have failed")
            lines = start.splitlines(keepends=True)[: tables.TITLE_LINES]
            lines = [line for line in lines if enough or line.endswith((b"\n", b"\r"))]
            if lines and _OBJECTS.match(start):
                return None
            if header := tables.find_header(lines, self._subject, self._columns):
                return header
            if any(line.lstrip().startswith(b"{") for line in lines):
                return None
            if enough or (len(lines) == tables.TITLE_LINES and start.strip()):
                break
            content.read_more()
        if b"\0" in start:
            raise Unreadable("is not text, nor any kind of archive that we open")
        if not start.strip() or (len(lines) == 1 and not content.ended):
            return None  # a first line this long is one bad record
        key, found = self._subject.key, listed(tables.likely_header(lines))
        raise Unreadable(
            f"is not JSON, and has no header row with a column for `{key}`; name it with "
            f"--column {key}=NAME. Its columns seem to be {found}"
        )


def _json_layout(content: Content) -> Iterator[list[Line]]:
    if script := _SCRIPT.match(content.start):  # X's account archive assigns JSON to a name
        if script[1] not in (None, b"tweet", b"tweets"):
            raise Unreadable(f"holds an account's {script[1].decode()}; its posts are in tweets.js")
        content.start = content.start[script.end() :]
    if script or _OBJECTS.match(content.start):
        return json_records.by_object(content.chunks())
    if content.start.lstrip().startswith((b":", b"event:")):
        return json_records.by_event(content.chunks())
    return json_records.by_line(content.chunks())
