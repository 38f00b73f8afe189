"""When a growing cascade has earned another look, judged without its future."""

from typing import Literal

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade

DEFAULT_CHECKPOINTS = (0.1, 0.3, 0.5, 0.6, 0.8)
DEFAULT_MIN_POSTS = 5

Trigger = Literal["checkpoint", "growth", "deadline", "final"]


class Progress(msgspec.Struct, array_like=True, gc=False):
    """Where a cascade stood at its last checkpoint or doubling; all zero before any look."""

    checkpoint: float = 0.0
    posts: int = 0
    expected_size: int = 0


class Checkpoints:
    def __init__(
        self,
        forecast: SizeForecast,
        shares: tuple[float, ...] = DEFAULT_CHECKPOINTS,
        min_posts: int = DEFAULT_MIN_POSTS,
    ) -> None:
        self._forecast = forecast
        self._shares = sorted(shares)
        self._min_posts = min_posts

    def expected_size(self, cascade: Cascade) -> int | None:
        if cascade.source is None:
            return None
        return cascade.source.expected_size or self._forecast.final_size(cascade)

    def advance(self, cascade: Cascade, progress: Progress) -> Trigger | None:
        """Call after each new post. Moves `progress` on, and says why, if a look is due."""
        posts = len(cascade)
        if posts < self._min_posts or cascade.source is None:
            return None
        checkpoints_left = progress.checkpoint < self._shares[-1]
        if checkpoints_left and (expected := self.expected_size(cascade)):
            seen = posts / expected
            passed = 0.0
            for share in self._shares:
                if seen < share:
                    break
                passed = share
            if passed > progress.checkpoint:
                progress.checkpoint = passed
                progress.posts = posts
                progress.expected_size = expected
                return "checkpoint"
        outgrown = not checkpoints_left or posts > progress.expected_size
        if outgrown and posts >= 2 * progress.posts > 0:
            progress.posts = posts
            return "growth"
        return None

    def start_doubling(self, cascade: Cascade, progress: Progress) -> None:
        """Give a cascade that a timer scored before any checkpoint a size to double from."""
        if not progress.posts and (expected := self.expected_size(cascade)):
            progress.posts, progress.expected_size = len(cascade), expected
