"""What the relater is told of a source, and what it answers."""

import msgspec
from msgspec.structs import replace

from rumorwatch.stories.fact_check import Finding

_NOTABLE_CONFIDENCE = 0.005


class Meaning(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A source as a scorer has read it."""

    text: str
    vector: bytes
    """Packed, at a byte a number."""
    debunk_chance: float = 0.0


class Relation(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """How checks, reviews and other cascades bear on one cascade. It holds no post's text."""

    serial: int = 0
    """Of two, the higher stands."""
    finding: Finding | None = None
    possible: Finding | None = None
    """A check that is near, and not certain enough to be the finding."""
    shift: float = 0.0
    """What reviews of other cascades add to the log odds of its risk."""
    story_id: str | None = None
    provisional: bool = False
    """The source, or a claim of format 1's, has no vector yet. So an earlier match stands."""


UNRELATED = Relation()


def same_finding(first: Finding | None, second: Finding | None) -> bool:
    """A match's confidence drifts with the number of claims, and a slight drift is no change."""
    if first is None or second is None:
        return first is second
    near = abs(first.confidence - second.confidence) < _NOTABLE_CONFIDENCE
    return near and replace(first, confidence=second.confidence) == second
