"""Records, with where they came from."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from rumorwatch.formats.errors import Rejected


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
