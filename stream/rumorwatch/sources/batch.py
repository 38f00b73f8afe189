"""Records, with where they came from."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from rumorwatch.formats.errors import Rejected

_BATCH_LINES = 2000
_BATCH_BYTES = 2**20
_NAMES_SHOWN = 30


class Line(msgspec.Struct, gc=False):
    number: int
    value: bytes
    replay_ms: int | None = None
    """When to replay it, where that is not the post's own time."""
    problem: Rejected | None = None
    """Why a table's row could not be made into a record."""


class Batch(NamedTuple):
    origin: str
    lines: list[Line]
    may_pause: bool = False
    """The next batch may be long in coming, so this one's results should not wait for it."""
    on_delivery: Callable[[], None] | None = None
    unused: tuple[str, ...] = ()
    """A table's columns that its records leave out."""
    failure: str | None = None
    """Why the rest of this file cannot be read."""
    is_table: bool = False
    """A null in it stands for a blank cell."""


def batched(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """If the lines break off with an error, those before it still come."""
    batch, size = [], 0
    try:
        for line in lines:
            batch.append(line)
            size += len(line.value)
            if len(batch) == _BATCH_LINES or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch
        raise
    yield batch


def printable(text: str) -> str:
    """Names and values are the users': control characters must not reach the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def listed(names: Collection[str]) -> str:
    shown = ", ".join(printable(name.strip()[:40]) for name in islice(names, _NAMES_SHOWN))
    return shown + (f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else "")
