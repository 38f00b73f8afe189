"""Arrival time: the moment up to which all input has been read, and has reached its cascades.

One shard is the timekeeper, so messages grow with the workers plus the shards.

    Beat    a worker tells the timekeeper how far behind the present it has read
    Tick    the timekeeper tells every shard; this follows those posts in the shard's mail
    Passed  a shard answers, having passed those posts on
    Tick    when all have answered, the timekeeper tells them that the time has come

The present is a sum of steps in the broker's timestamps, so a replay gives the same clock. A step
back counts for nothing, and a long step forward only as far as a worker's clock agrees. The time is
near the epoch's seconds, but only its differences mean anything.
"""

import msgspec

from rumorwatch.pipeline.messages import Beat, Passed, Tick

TIMEKEEPER = 0
BEAT_S = 0.5
_TRUSTED_STEP_MS = 5000
_LEAST_PACE = 0.1  # of real time, so that one stuck partition cannot stop every timer


class ArrivalClock(msgspec.Struct, array_like=True):
    """Each shard's own. Stored by position: add fields at the end, with a default."""

    now: float = 0.0
    tick: Tick = msgspec.field(default_factory=lambda: Tick(0, 0, 0, 0, 0, None))

    def hear(self, tick: Tick) -> None:
        if tick.present >= self.tick.present:
            self.tick = tick
        self.now = max(self.now, tick.settled)

    def time_of(self, arrived_ms: int, sent_ms: int) -> float:
        """A post's place in arrival time, which is ahead of `now` if its partition is.

        It takes both the worker's clock and the broker's to put it past the last tick.
        """
        tick = self.tick
        since_ms = min(arrived_ms - tick.wall_ms, sent_ms - tick.broker_ms)
        return max(tick.present + since_ms / 1000, self.now)

    def wall_ms(self, time: float) -> int:
        return self.tick.wall_ms + round((time - self.tick.present) * 1000)


class Timekeeper(msgspec.Struct, array_like=True):
    """Stored by position: add fields at the end, with a default."""

    present: float = 0.0
    broker_ms: int = 0
    wall_ms: int = 0
    ticked: float = 0.0
    settled: float = 0.0
    slowest: float = 0.0
    """The present, as the shard that is furthest behind last heard it."""
    read: dict[int, float] = {}
    passed: dict[int, Passed] = {}

    def hear_beat(self, beat: Beat, sent_ms: int) -> Tick | None:
        step_ms = sent_ms - self.broker_ms
        if step_ms > _TRUSTED_STEP_MS:
            step_ms = min(step_ms, beat.wall_ms - self.wall_ms)
        step_ms = max(step_ms, 0)
        self.present += step_ms / 1000
        self.broker_ms, self.wall_ms = sent_ms, beat.wall_ms
        if self.settled:
            self.settled += _LEAST_PACE * min(step_ms, _TRUSTED_STEP_MS) / 1000
        for partition, delay in beat.delays.items():
            self.read[partition] = self.present - delay
        if self.present - self.ticked < 0.8 * BEAT_S:  # a lone worker's beats are not even
            return None
        self.ticked = self.present
        return self._tick(min(self.read.get(index, 0) for index in range(beat.partitions)))

    def hear_shard(self, passed: Passed, shards: int) -> Tick | None:
        last = self.passed.get(passed.shard)
        if last and last.present >= passed.present:
            return None
        self.passed[passed.shard] = passed
        if len(self.passed) < shards:
            return None
        slowest = min(self.passed.values(), key=lambda answer: answer.present)
        if slowest.present <= self.slowest:
            return None
        self.slowest, self.settled = slowest.present, max(self.settled, slowest.read)
        return self._tick(None)

    def _tick(self, read: float | None) -> Tick:
        behind = self.present - self.slowest
        return Tick(self.present, self.wall_ms, self.broker_ms, self.settled, behind, read)
