"""When a growing cascade has earned another look, judged without its future."""

from bisect import bisect_right
from typing import Literal

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade

DEFAULT_CHECKPOINTS = (0.1, 0.3, 0.5, 0.6, 0.8)
DEFAULT_MIN_POSTS = 5

Trigger = Literal["checkpoint", "growth", "deadline", "final", "feedback", "delete"]


class Progress(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Where a cascade stood at its last checkpoint or doubling; all zero before any look."""

    checkpoint: float = 0.0
    posts: int = 0
    expected_size: int = 0


class Checkpoints:
    def __init__(
        self, forecast: SizeForecast, shares: tuple[float, ...] = DEFAULT_CHECKPOINTS
    ) -> None:
        self._forecast = forecast
        self._shares = [0.0, *sorted(shares)]

    def advance(self, cascade: Cascade, progress: Progress) -> tuple[Trigger, Progress] | None:
        """Call after each new post. If a look is due: why, and the progress after it."""
        posts, source, shares = cascade.size, cascade.source, self._shares
        if source is None:
            return None
        if progress.checkpoint < shares[-1]:
            expected = source.expected_size or self._forecast.final_size(cascade)
            passed = shares[bisect_right(shares, posts / expected) - 1]
            if passed > progress.checkpoint:
                return "checkpoint", Progress(passed, posts, expected)
            if posts <= progress.expected_size:
                return None
        if posts >= 2 * progress.posts > 0:
            return "growth", Progress(progress.checkpoint, posts, progress.expected_size)
        return None

    def start_doubling(self, cascade: Cascade, progress: Progress) -> Progress:
        """Give a cascade that a timer scored before any checkpoint a size to double from."""
        if progress.posts or cascade.source is None:
            return progress
        expected = cascade.source.expected_size or self._forecast.final_size(cascade)
        return Progress(progress.checkpoint, cascade.size, expected)
