"""Events from a file, a folder of files, standard input or a public corpus."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rumornet.cascade.post import Post
from rumornet.corpora import is_corpus, read_corpus
from rumorwatch import formats
from rumorwatch.formats import native
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.sources.batch import Batch, Line
from rumorwatch.sources.columns import EVENTS, Columns
from rumorwatch.sources.containers import passed_over
from rumorwatch.sources.reader import read_file

_CORPUS_BATCH = 2000
_CORPUS_STAGGER_MS = 60_000


def read_sources(
    paths: Iterable[Path], but: Collection[Path | None] = (), columns: Columns | None = None
) -> Iterator[Batch]:
    """`but` is files that may lie in a folder of events, and are not events."""
    others, columns = {path.resolve() for path in but if path}, columns or Columns()
    for path in paths:
        if not path.is_dir():
            yield from read_file(path, EVENTS, columns)
        elif is_corpus(path):
            yield from replay_cascades([cascade.posts for cascade in read_corpus(path)], str(path))
        elif files := [file for file in _files_in(path) if file.resolve() not in others]:
            for file in files:
                yield from read_file(file, EVENTS, columns)
        else:
            failure = f"{path} has no files of events, and is not an unpacked corpus"
            yield Batch(str(path), [], failure=failure)
    yield from unmet_columns(columns)


def unmet_columns(columns: Columns) -> Iterator[Batch]:
    """A mistyped --column would otherwise do nothing, without a word."""
    for choice in columns.unmet():
        yield Batch("", [], failure=f"--column {choice}: the input has no such column or key")


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if passed_over(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files_in(path)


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
                    yield batch._replace(lines=due, may_pause=True, failure=None)
                    due = []
                    time.sleep(max(wake - time.monotonic(), 0))
            due.append(line)
        yield batch._replace(lines=due, may_pause=True)


def _replay_ms(line: Line) -> int | None:
    if line.replay_ms is not None:
        return line.replay_ms
    with suppress(Rejected, Ignored):
        return formats.decode(line.value, default_ms=0)[-1].created_ms or None
    return None
