"""When an input partition's records arrived, by this worker's own steady clock.

The partition's end is looked up twice a second. A record arrived between the last look that did not
see it and the first that did, whatever its timestamp says. Timestamps place it within that span,
and are all that there is to go on for the backlog that was there before the first look.
"""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

_NEVER = -(2**62)
_MOST_LOOKS = 2000
_OLDEST_CREATE_TIME_MS = 90 * 24 * 3600 * 1000  # an older one dates the post, and not its sending


class _Look(NamedTuple):
    end: int
    asked_ms: int
    answered_ms: int


_end = attrgetter("end")


class Arrivals:
    """Times are steady milliseconds."""

    def __init__(self) -> None:
        self.end = 0
        self._looks: list[_Look] = []
        self._latest_ms = self._handed_on_ms = _NEVER
        self._position = -1

    def see_end(self, end: int, asked_ms: int, answered_ms: int) -> None:
        self.end = max(self.end, end)
        self._looks.append(_Look(self.end, asked_ms, answered_ms))
        if len(self._looks) > _MOST_LOOKS:
            del self._looks[1:-1:2]

    def place(
        self, first: int, last: int, stamps_ms: Sequence[int], by_broker: bool, now_ms: int
    ) -> list[int]:
        """For the records from offset `first` to `last`. No time is before an earlier record's."""
        looks = self._looks
        before, after = (bisect_right(looks, offset, key=_end) for offset in (first, last))
        seen_ms = looks[after].answered_ms if after < len(looks) else now_ms
        latest = max(self._latest_ms, looks[before - 1].asked_ms if before else _NEVER)
        if not by_broker and (before or min(stamps_ms) < seen_ms - _OLDEST_CREATE_TIME_MS):
            stamps_ms = [seen_ms] * len(stamps_ms)
        if latest == _NEVER:
            latest = min(*stamps_ms, seen_ms)
        times = []
        for stamp_ms in stamps_ms:
            if latest < stamp_ms <= seen_ms:
                latest = stamp_ms
            elif before and stamp_ms > seen_ms:  # in the old backlog, it would say nothing
                latest = max(latest, seen_ms)
            times.append(latest)
        self._latest_ms = latest
        return times

    def hand_on(self, position: int) -> None:
        """Every record before this offset is in the shards' mail."""
        self._position, self._handed_on_ms = position, self._latest_ms

    def read_through_ms(self) -> int | None:
        """All that arrived before this has been handed on. None while that is not known."""
        if passed := bisect_right(self._looks, self._position, key=_end):
            del self._looks[: passed - 1]
            return max(self._looks[0].asked_ms, self._handed_on_ms)
        return self._handed_on_ms if self._handed_on_ms > _NEVER else None
