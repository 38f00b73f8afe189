"""Opening compressed files and archives. Each is known by its first bytes, not by its name."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import IO, Any, Self, cast

READ_BYTES = 2**18
DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
"""What the libraries raise on broken data. gzip and bz2 raise an OSError with no errno."""

_TAR_BLOCK = 512
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as Pushshift's
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.ZstdFile, options=_LONG_WINDOW),
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_POSTS_OF_AN_ACCOUNT = re.compile(r"(?:tweets?(?:-part\d+)?|\d{4}_\d\d)\.js")
_NOT_DATA = re.compile(
    r"(?i)(?:readme|licen[cs]e)(?:\.txt)?"
    r"|.*\.(?:md|pdf|html?|css|js|jpe?g|png|gif|webp|svg|ico|mp[34]|mov|woff2?|[ot]tf|eot)"
)

Chunks = Iterator[bytes]


class Unreadable(Exception):
    """A file is of a kind that is not read. The message follows its name."""


class Content:
    """A file's bytes, with the first of them to look at, since a pipe cannot be read twice."""

    def __init__(self, chunks: Chunks, seekable: IO[bytes] | None = None) -> None:
        self.start = b""
        self._rest, self._seekable = chunks, seekable
        self.ended = False
        # A live pipe may give less than a line at a time, and then nothing for long.
        while len(self.start) < _TAR_BLOCK and b"\n" not in self.start[10:] and self.read_more():
            pass

    def read_more(self) -> bool:
        chunk = next(self._rest, b"")
        self.start, self.ended = self.start + chunk, not chunk
        return not self.ended

    def chunks(self) -> Chunks:
        return chain([self.start], self._rest)

    def file(self) -> io.BufferedReader:
        return io.BufferedReader(_ChunkFile(self.chunks()), READ_BYTES)

    @contextmanager
    def seekable_file(self) -> Iterator[IO[bytes]]:
        """Zip and Parquet have their index at the end."""
        if self._seekable:
            self._seekable.seek(0)
            yield self._seekable
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.file(), copy)
            copy.seek(0)
            yield copy


def chunks_of(file: IO[bytes]) -> Chunks:
    return iter(partial(cast(io.BufferedIOBase, file).read1, READ_BYTES), b"")


def passed_over(path: str) -> bool:
    """Whether a file in a folder or an archive is hidden, or is prose, code or media."""
    parts = PurePosixPath(path).parts
    if any(part.startswith((".", "_")) and part != ".." for part in parts):
        return True
    name = parts[-1] if parts else ""
    return bool(_NOT_DATA.fullmatch(name)) and not _POSTS_OF_AN_ACCOUNT.fullmatch(name)


def members(content: Content) -> Iterator[tuple[str, Callable[[], Chunks]]] | None:
    """The name of each file inside, and how to read it. None if this is no container."""
    for magic, decompress in _DECOMPRESSORS.items():
        if re.match(magic, content.start):
            return iter([("", partial(chunks_of, decompress(content.file())))])
    if content.start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_members(content)
    return _tar_members(content) if content.start[257:263] in (b"ustar\0", b"ustar ") else None


def _zip_members(content: Content) -> Iterator[tuple[str, Callable[[], Chunks]]]:
    def read(member: zipfile.ZipInfo) -> Chunks:
        if member.flag_bits & 1:
            raise Unreadable("is encrypted; unpack it")
        try:
            return chunks_of(archive.open(member))
        except NotImplementedError as error:
            raise Unreadable(f"cannot be unzipped here; unpack it: {error}") from None

    with content.seekable_file() as file, zipfile.ZipFile(file) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            raise Unreadable("is a workbook or a document; save it as CSV UTF-8")
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir() and not passed_over(member.filename):
                yield member.filename, partial(read, member)


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """tarfile takes a missing or broken header for the end of the archive."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _tar_members(content: Content) -> Iterator[tuple[str, Callable[[], Chunks]]]:
    file = content.file()
    with tarfile.open(fileobj=file, mode="r|", tarinfo=_Header) as archive:
        while member := archive.next():
            wanted = member.isfile() and not passed_over(member.name)
            if wanted and (inner := archive.extractfile(member)):
                # Small reads, since one that meets the cut in a cut-off archive gives nothing.
                yield member.name, partial(iter, partial(inner.read, io.DEFAULT_BUFFER_SIZE), b"")
    while file.read(READ_BYTES):  # a compressor's checksum comes after the archive's end
        pass


class _ChunkFile(io.RawIOBase):
    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not (count := self._current.readinto(buffer)):
            if (chunk := next(self._chunks, None)) is None:
                break
            self._current = io.BytesIO(chunk)
        return count
