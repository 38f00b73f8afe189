"""Records from a JSON Lines file, standard input or a public corpus."""

import io
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from rumornet.cascade.post import Post
from rumornet.corpora import read_corpus
from rumorwatch import formats
from rumorwatch.errors import InputError
from rumorwatch.formats import native
from rumorwatch.formats.errors import Ignored, Rejected

_READ_BYTES = 2**18
_CORPUS_BATCH = 2000
_CORPUS_STAGGER_MS = 60_000


class Line(NamedTuple):
    number: int
    value: bytes
    replay_ms: int | None = None
    """When to replay it, where that is not the post's own time."""


class Batch(NamedTuple):
    origin: str
    lines: list[Line]
    may_pause: bool = False
    """The next batch may be long in coming, so this one's results should not wait for it."""


def read_source(path: Path) -> Iterator[Batch]:
    if str(path) == "-":
        yield from _read_lines(cast(io.BufferedReader, sys.stdin.buffer), "standard input")
    elif path.is_dir():
        yield from replay_cascades([cascade.posts for cascade in read_corpus(path)], str(path))
    else:
        try:
            with path.open("rb") as file:
                yield from _read_lines(file, str(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error


def _read_lines(file: io.BufferedReader, origin: str) -> Iterator[Batch]:
    number, unfinished = 1, b""
    while chunk := file.read1(_READ_BYTES):
        *values, unfinished = (unfinished + chunk).split(b"\n")
        unfinished = unfinished[: formats.MAX_RECORD_BYTES + 1]  # enough to be refused
        lines = [Line(at, value) for at, value in enumerate(values, number) if _has_content(value)]
        number += len(values)
        yield Batch(origin, lines, may_pause=not file.seekable())
    if _has_content(unfinished):
        yield Batch(origin, [Line(number, unfinished)])


def _has_content(value: bytes) -> bool:
    return bool(value.removeprefix(formats.BOM).strip())


def replay_cascades(cascades: Sequence[Sequence[Post]], origin: str) -> Iterator[Batch]:
    """Native events. A corpus spans years, so its cascades replay as if begun a minute apart."""
    timed = [
        (index * _CORPUS_STAGGER_MS + max(post.created_ms - posts[0].created_ms, 0), post)
        for index, posts in enumerate(sorted(cascades, key=lambda posts: posts[0].created_ms))
        for post in posts
    ]
    timed.sort(key=lambda pair: pair[0])
    for start in range(0, len(timed), _CORPUS_BATCH):
        part = enumerate(timed[start : start + _CORPUS_BATCH], start + 1)
        yield Batch(origin, [Line(at, native.encode(post), ms) for at, (ms, post) in part])


def paced(batches: Iterable[Batch], speed: float | None) -> Iterator[Batch]:
    """Hold each record until its time, at `speed` times real time. None does not wait."""
    if speed is None:
        yield from batches
        return
    start: tuple[int, float] | None = None
    for batch in batches:
        due: list[Line] = []
        for line in batch.lines:
            if (replay_ms := _replay_ms(line)) is not None:
                first_ms, began = start = start or (replay_ms, time.monotonic())
                wake = began + (replay_ms - first_ms) / 1000 / speed
                if wake > time.monotonic():
                    yield Batch(batch.origin, due, may_pause=True)
                    due = []
                    time.sleep(max(wake - time.monotonic(), 0))
            due.append(line)
        yield Batch(batch.origin, due, may_pause=True)


def _replay_ms(line: Line) -> int | None:
    if line.replay_ms is not None:
        return line.replay_ms
    with suppress(Rejected, Ignored):
        return formats.decode(line.value, default_ms=0)[-1].created_ms or None
    return None
