"""One post, whichever format it came in."""

from typing import Literal

import msgspec

Kind = Literal["post", "reply", "retweet", "quote"]
Amendment = Literal["edit", "delete"]

AMENDMENTS = frozenset({"edit", "delete"})
MAX_TEXT_CHARS = 2000


class Post(msgspec.Struct, array_like=True, gc=False):
    """Stored by position in workers' state: add fields at the end, with a default.

    An edit has its own id, and hangs from the post that it rewrites. A delete arrives under the id
    of the post that it removes.
    """

    id: str
    created_ms: int
    kind: Kind | Amendment = "post"
    parent_id: str | None = None
    text: str = ""
    root_id: str | None = None
    expected_size: int | None = None

    @property
    def ancestor_id(self) -> str | None:
        """The highest ancestor that this post names; None on a source post."""
        return self.root_id or self.parent_id


def kept_text(text: str | None) -> str:
    """Its start stays as it is, so that an offset into it holds for the author's text."""
    return text[:MAX_TEXT_CHARS].rstrip() if text else ""
