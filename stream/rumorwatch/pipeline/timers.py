"""Timers in the order that they ring. Saved ones lie in sorted runs, each read when it is due."""

import heapq
import math
import struct
from bisect import bisect_right
from collections.abc import Mapping

import msgspec

from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.shelves import Changes, Shelves, encode

Timer = tuple[float, int, str]
"""When it is due, its serial number and its node's id."""

_PREFIX = b"t"
_ORDER = struct.Struct(">dQ")  # sorts as the numbers do, since no time is negative
_TIMERS_PER_RUN = 256
_RUN_SPAN_S = 30.0  # what is left of an open run is written again at each save

_decode_run = msgspec.msgpack.Decoder(list[Timer]).decode


class Timers:
    def __init__(self, shelves: Shelves) -> None:
        self._shelves = shelves
        self._held: list[Timer] = []
        self._opened: list[bytes] = []
        self._next_run = self._run_after(b"")

    def add(self, timer: Timer) -> None:
        heapq.heappush(self._held, timer)

    def next_due(self) -> float:
        saved: float = _ORDER.unpack(self._next_run[1:])[0] if self._next_run else math.inf
        return min(saved, self._held[0][0]) if self._held else saved

    def pop_due(self, now: float) -> Timer | None:
        held = self._held
        while (key := self._next_run) and (first := _ORDER.unpack(key[1:]))[0] <= now:
            if held and held[0][:2] < first:
                break
            for timer in _decode_run(self._shelves.store.get(key) or b""):
                heapq.heappush(held, timer)
            self._opened.append(key)
            self._next_run = self._run_after(key)
        return heapq.heappop(held) if held and held[0][0] <= now else None

    def take_changes(self, changes: Changes, changed: Mapping[str, Node]) -> None:
        """Timers that their nodes no longer count on are left out."""
        changes.update(dict.fromkeys(self._opened))
        timers = sorted(
            timer
            for timer in self._held
            if (node := changed.get(timer[2])) is None or node.timer == timer[1]
        )
        self._held, self._opened = [], []
        start = 0
        while start < len(timers):
            due, serial, _ = timers[start]
            end = bisect_right(timers, (due + _RUN_SPAN_S, math.inf), start)
            run = timers[start : min(end, start + _TIMERS_PER_RUN)]
            key = _PREFIX + _ORDER.pack(due, serial)
            changes[key] = encode(run)
            self._next_run = min(self._next_run or key, key)
            start += len(run)

    def _run_after(self, key: bytes) -> bytes | None:
        return next((found for found, _ in self._shelves.store.scan(_PREFIX, key)), None)
