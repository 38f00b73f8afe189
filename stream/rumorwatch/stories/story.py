"""A story's record, and how it is summed up from its cascades."""

import heapq
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

import msgspec

from rumornet.inference.alarm import CONCERNING
from rumornet.matching.risk import pooled_risk
from rumorwatch.clocks import as_time
from rumorwatch.stories.fact_check import Label

_CASCADES_NAMED = 20


class Telling(msgspec.Struct, array_like=True, gc=False):
    """One cascade's part in a story. Stored by position: add fields at the end, with a default."""

    posts: int = 0
    first_ms: int | None = None
    last_ms: int | None = None
    risk: float | None = None
    label: Label | None = None
    flagged: bool = False
    flag_revision: int = 0


class Story(msgspec.Struct, frozen=True, kw_only=True):
    """The cascades whose sources make one claim. Each record replaces the last."""

    schema: int = 1
    story_id: str
    revision: int
    cascades: int
    posts: int
    cascade_ids: list[str]
    risk: float | None
    flagged: bool
    label: Label | None
    first_seen: datetime | None
    last_seen: datetime | None


def may_be_story_id(key: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", key) is not None


def largest(tellings: Mapping[str, Telling], count: int) -> list[str]:
    """Of equal ones, the riskiest first."""

    def rank(key: str) -> tuple[int, float, str]:
        return -tellings[key].posts, -(tellings[key].risk or 0), key

    return heapq.nsmallest(count, tellings, rank)


def sum_up(
    story_id: str, revision: int, tellings: Mapping[str, Telling], own_label: Label | None
) -> Story:
    """`own_label` is from a check of the story itself."""
    parts = tellings.values()
    label = own_label or _prevailing_label(tellings)
    first_ms = min((part.first_ms for part in parts if part.first_ms is not None), default=None)
    last_ms = max((part.last_ms for part in parts if part.last_ms is not None), default=None)
    return Story(
        story_id=story_id,
        revision=revision,
        cascades=len(parts),
        posts=sum(part.posts for part in parts),
        cascade_ids=largest(tellings, _CASCADES_NAMED),
        risk=pooled_risk(part.risk for part in parts),
        flagged=label in CONCERNING or any(part.flagged for part in parts),
        label=label,
        first_seen=as_time(first_ms),
        last_seen=as_time(last_ms),
    )


def _prevailing_label(tellings: Mapping[str, Telling]) -> Label | None:
    """That of half its posts or more. One checked cascade does not speak for a broad story."""
    posts: Counter[Label] = Counter()
    for part in tellings.values():
        if part.label:
            posts[part.label] += part.posts
    count, label = max(((count, label) for label, count in posts.items()), default=(0, None))
    return label if 2 * count >= sum(part.posts for part in tellings.values()) else None
