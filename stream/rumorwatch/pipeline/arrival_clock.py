"""Arrival time: it follows the broker's clock, and stands still while there is a backlog.

Readers tell every shard when they reach the end of their input partitions. A shard that has heard
this of all partitions tells every shard in turn. Only rounds that are quick and unbroken move the
clock, so a backlog at any reader or shard, or an outage, stops every shard's timers. The times
are those that the broker stamped on the messages: a replay gives the same clock.
"""

import msgspec

from rumorwatch.pipeline.messages import InputRead, MailRead

BEAT_MS = 500
BACKLOG_MS = 3000


class ArrivalClock(msgspec.Struct, array_like=True):
    now: float = 0.0
    """Seconds that have passed without a backlog."""
    inputs_ms: dict[int, int] = {}
    shards_ms: dict[int, int] = {}
    announced_ms: int = 0
    settled_ms: int = 0

    def hear_input(self, message: InputRead, sent_ms: int) -> int | None:
        """The time through which all input has reached this shard, if that has moved on."""
        self.inputs_ms.update(dict.fromkeys(message.partitions, sent_ms))
        through_ms = min(self.inputs_ms.get(index, 0) for index in range(message.total))
        if through_ms <= self.announced_ms:
            return None
        self.announced_ms = through_ms
        return through_ms

    def hear_shard(self, message: MailRead, sent_ms: int, shards: int) -> None:
        self.shards_ms[message.shard] = message.through_ms
        through_ms = min(self.shards_ms.get(index, 0) for index in range(shards))
        step_ms = through_ms - self.settled_ms
        if step_ms > 0:
            self.settled_ms = through_ms
            if step_ms < BACKLOG_MS and sent_ms - through_ms < BACKLOG_MS:
                self.now += step_ms / 1000
