"""Why a cascade is flagged."""

from collections.abc import Mapping
from typing import Self

import msgspec
from msgspec.structs import replace

from rumornet.cascade.post import Post
from rumornet.text.stances import Stance


class Span(msgspec.Struct, frozen=True, omit_defaults=True):
    """A word of the source, by its offsets in Unicode code points."""

    start: int
    end: int
    weight: float
    """About how much it adds to the log odds of a false or unverified rumor."""
    text: str | None = None


class CitedReply(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    weight: float
    text: str | None = None
    stance: Stance | None = None


class Dispute(msgspec.Struct, frozen=True):
    """How many of the replies and quotes that the model read take each stance."""

    support: int
    deny: int
    query: int
    comment: int
    reposts_of_denials: int


class Spread(msgspec.Struct, frozen=True):
    """Depth and breadth are of the earliest posts, which the model saw."""

    depth: int
    breadth: int
    posts_per_minute: float


class Evidence(msgspec.Struct, frozen=True):
    spans: list[Span]
    replies: list[CitedReply]
    spread: Spread
    dispute: Dispute | None = None

    def quoting(self, source_text: str, posts: Mapping[str, Post]) -> Self:
        spans = [replace(span, text=source_text[span.start : span.end]) for span in self.spans]
        replies = [replace(r, text=posts[r.id].text) if r.id in posts else r for r in self.replies]
        return replace(self, spans=spans, replies=replies)
