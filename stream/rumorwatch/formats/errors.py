"""Why a record yields no post."""

from typing import Literal

RejectReason = Literal[
    "empty", "too_large", "invalid_json", "unknown_format", "invalid_event", "unsupported"
]


class Rejected(Exception):
    """The record is unusable. `reason` is one of a few, and the message has the detail."""

    def __init__(self, reason: RejectReason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Ignored(Exception):
    """The record is sound, and is not a post."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
