"""One post, whichever format it came in."""

from typing import Literal

import msgspec

Kind = Literal["post", "reply", "retweet", "quote"]

MAX_TEXT_CHARS = 2000


class Post(msgspec.Struct, array_like=True, gc=False):
    """Stored by position in workers' state: add fields at the end, with a default."""

    id: str
    created_ms: int
    kind: Kind = "post"
    parent_id: str | None = None
    text: str = ""
    root_id: str | None = None
    expected_size: int | None = None

    def __post_init__(self) -> None:
        self.text = self.text[:MAX_TEXT_CHARS].strip()

    @property
    def ancestor_id(self) -> str | None:
        """The highest ancestor that this post names; None on a source post."""
        return self.root_id or self.parent_id
