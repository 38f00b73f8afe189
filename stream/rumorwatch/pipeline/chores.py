"""Work on more records than memory may hold. It is done in slices, before any further mail."""

from typing import Literal

import msgspec

SLICE = 4000
"""Records, or timers, between two chances to deliver and save."""

News = Literal["landed", "moved", "expired"]


class _Chore(msgspec.Struct, array_like=True):
    """Stored by tag and position: keep the tags, and add fields at the end, with a default."""

    after: str
    """The last key that has been done."""


class TellPosts(_Chore, tag=0):
    """Tell the owner of each of a large cascade's posts what has become of it."""

    news: News
    shelf: bytes
    cascade_id: str
    """Where they now belong."""
    arrived_ms: int


class DropShelf(_Chore, tag=1):
    shelf: bytes


class DeletePostsOf(_Chore, tag=2):
    author: int
    arrived_ms: int


class Inherit(_Chore, tag=3):
    """Give the relater format 1's checks, or its copies of checked sources."""

    shelf: Literal["checks", "copies"]


class Rearm(_Chore, tag=4):
    """Set every timer again, since the rules have changed."""


Chore = TellPosts | DropShelf | DeletePostsOf | Inherit | Rearm
