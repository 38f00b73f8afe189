"""Why a record yields no post."""

from collections.abc import Sequence
from typing import Literal

from rumornet.cascade.post import Post

RejectReason = Literal[
    "empty",
    "too_large",
    "invalid_json",
    "binary_framing",
    "unknown_schema",
    "invalid_avro",
    "unknown_format",
    "invalid_event",
]
IgnoreReason = Literal["keep_alive", "notice", "not_a_post", "private", "retweet_without_target"]


class Rejected(Exception):
    """The record is unusable. `reason` is one of a few, and the message has the detail.

    Where a page has a bad post, `salvaged` is its other posts.
    """

    def __init__(self, reason: RejectReason, detail: str, salvaged: Sequence[Post] = ()) -> None:
        super().__init__(detail)
        self.reason = reason
        self.salvaged = salvaged


class Ignored(Exception):
    """The record is sound, and is not a post."""

    def __init__(self, reason: IgnoreReason) -> None:
        super().__init__(reason)
        self.reason = reason
