"""One post, whichever format it came in."""

from typing import Literal

import msgspec

Kind = Literal["post", "reply", "retweet", "quote"]
Amendment = Literal["edit", "delete", "delete_account"]

AMENDMENTS = frozenset({"edit", "delete"})
MAX_TEXT_CHARS = 2000


class Post(msgspec.Struct, array_like=True, gc=False):
    """Stored by position in workers' state: add fields at the end, with a default.

    An edit has its own id, and hangs from the post that it rewrites. A delete arrives under the id
    of the post that it removes, and an account's delete under the id of the account.
    """

    id: str
    created_ms: int
    kind: Kind | Amendment = "post"
    parent_id: str | None = None
    text: str = ""
    root_id: str | None = None
    expected_size: int | None = None
    author: str | int | None = None
    """Only so that an account can be erased: its id, and in a worker a keyed hash of that."""
    dated: bool = True
    """False where the event gave no time, so that `created_ms` is only when it arrived."""

    @property
    def ancestor_id(self) -> str | None:
        """The highest ancestor that this post names; None on a source post."""
        return self.root_id or self.parent_id


def kept_text(text: str | None) -> str:
    """Its start stays as it is, so that an offset into it holds for the author's text."""
    return text[:MAX_TEXT_CHARS].rstrip() if text else ""
