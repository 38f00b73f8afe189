"""The graph role's second step: a Faust agent feeds mail to the shards that this worker owns."""

import asyncio
import logging
import threading
import time
from collections.abc import Set
from contextlib import suppress
from functools import partial
from typing import Any, cast

import faust
from aiokafka.errors import IllegalStateError
from faust.types import TP

from rumornet.cascade.forecast import SizeForecast
from rumorwatch.clocks import now_ms
from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.kafka.delivery import deliver, mail_records
from rumorwatch.kafka.state_log import catch_up, lost_mail
from rumorwatch.pipeline.arrival_clock import TIMEKEEPER
from rumorwatch.pipeline.messages import Recovering
from rumorwatch.pipeline.shard import Shard
from rumorwatch.settings import Memory, Rules
from rumorwatch.storage.disk import Disk
from rumorwatch.storage.journal import Journal, stored_mark
from rumorwatch.worker import metrics
from rumorwatch.worker.assignor import Copies, DiskAssignor
from rumorwatch.worker.part import MIN_STEP_S, Context, Part
from rumorwatch.worker.shard_set import Hosted, ShardSet

_SAVE_EVERY_S = 1.0
_REWIND_EVERY_S = 1.0
_TEND_EVERY_S = 0.1
_RECOVERIES_AT_ONCE = 2
_MOST_MESSAGES_WAITING = 20_000
# Faust's cost is for each record. An intake that waits sends the same posts in fewer records.
_MOST_RECORDS_WAITING = 32
_MOST_BEHIND_S = 5.0

log = logging.getLogger(__name__)


class ShardHost(Part):
    """The group's offsets are only a hint: a shard's state says what it has read."""

    def __init__(
        self, context: Context, rules: Rules, forecast: SizeForecast, memory: Memory, disk: Disk
    ) -> None:
        super().__init__()
        app, topics = context.app, context.topics
        self._context, self._app, self._topics, self._disk = context, app, topics, disk
        self.shards = ShardSet(
            topics, context.shards, rules, forecast, memory, partial(deliver, app), now_ms
        )
        self._owned: set[int] = set()
        self._recoveries: dict[int, threading.Event] = {}
        """Each with the event that stops it."""
        self._recovering = asyncio.Semaphore(_RECOVERIES_AT_ONCE)
        self._rewound_at: dict[int, float] = {}
        self._clock_signs: dict[int, int] = {}
        self._ticks: dict[int, tuple[float, float]] = {}
        """By shard, the present in its last tick, and when that came."""
        self._has_outputs = asyncio.Event()
        mail = app.topic(topics.mail, key_type=bytes, value_type=bytes, value_serializer="raw")
        app.agent(mail, name="shards")(self._agent)
        cast(DiskAssignor, app.assignor).copies = self._copies
        app.on_partitions_assigned.connect(self._take_assignment)  # type: ignore[arg-type]

    async def on_start(self) -> None:
        for loop in (self._deliver_forever, self._save_forever, self._tend_forever):
            self.add_future(loop())

    def stop_recovering(self) -> None:
        self._owned = set()
        for stop in self._recoveries.values():
            stop.set()

    @property
    def is_recovering(self) -> bool:
        return not self._owned <= self.shards.hosted.keys()

    def is_behind(self) -> bool:
        """Whether more input would only pile up in the mail: here, or at any worker's shard."""
        behind = [each.shard.state.clock.tick.behind for each in self.shards.hosted.values()]
        unheard = [time.monotonic() - heard_at for _, heard_at in self._ticks.values()]
        records, messages = self._mail_waiting()
        return (
            self.is_recovering
            or max(behind + unheard, default=0) > _MOST_BEHIND_S
            or messages > _MOST_MESSAGES_WAITING
            or records > _MOST_RECORDS_WAITING
        )

    def clear_other_shards(self) -> None:
        """Copies that were kept in case the shards came back. No delete reaches them."""
        for partition in set(range(self._context.shards)) - self._owned - self._recoveries.keys():
            if partition not in self.shards.hosted:
                self._disk.store(partition).clear()

    def _copies(self) -> Copies:
        marks = (stored_mark(self._disk.store(shard)) for shard in range(self._context.shards))
        return {shard: mark.end for shard, mark in enumerate(marks) if mark}

    async def _take_assignment(self, _: faust.App, assigned: Set[TP], **__: Any) -> None:
        self._owned = {tp.partition for tp in assigned if tp.topic == self._topics.mail}

    async def _agent(self, stream: Any) -> None:
        try:
            async for event in stream.noack().events():
                await self._handle(event.message)
                event.ack()
        except Exception as error:  # Faust would restart the agent, on state that is half changed
            self.shards.hosted.clear()
            await self._app.crash(error)

    async def _handle(self, message: faust.types.Message) -> None:
        hosted = self.shards.hosted.get(message.partition)
        if hosted and message.offset > hosted.next_offset:
            await self._rewind(message.tp, hosted)
        elif hosted:
            sent_ms = round(message.timestamp * 1000)
            await self.shards.handle(
                message.partition, message.offset, message.value or b"", sent_ms
            )
            self._has_outputs.set()

    async def _rewind(self, tp: TP, hosted: Hosted) -> None:
        """Faust has run ahead of the state."""
        if time.monotonic() - self._rewound_at.get(tp.partition, 0) < _REWIND_EVERY_S:
            return
        self._rewound_at[tp.partition] = time.monotonic()
        earliest = (await self._app.consumer.earliest_offsets(tp))[tp]
        if earliest > hosted.next_offset:
            await self.shards.save()  # which shows whether only this worker is out of date
            if self.shards.hosted.get(tp.partition) is hosted:
                raise lost_mail(
                    self._topics, tp.partition, hosted.next_offset, f"starts at {earliest}"
                )
        else:
            log.debug("Reading %s again from offset %d", tp, hosted.next_offset)
            with suppress(IllegalStateError):  # a rebalance has just taken the partition
                await self._app.consumer.seek_wait({tp: hosted.next_offset})

    async def _deliver_forever(self) -> None:
        while True:
            await self._has_outputs.wait()
            self._has_outputs.clear()
            next_at = time.monotonic() + MIN_STEP_S
            await self.shards.deliver()
            await asyncio.sleep(next_at - time.monotonic())

    async def _save_forever(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_EVERY_S)
            await self.shards.save()

    async def _tend_forever(self) -> None:
        """Host what we own and nothing else, and show how the shards are doing."""
        hosted = self.shards.hosted
        while True:
            for partition in hosted.keys() - self._owned:
                await self.shards.drop(partition)
            for partition in self._recoveries.keys() - self._owned:
                self._recoveries[partition].set()
            for partition in sorted(self._owned - hosted.keys() - self._recoveries.keys()):
                self._recoveries[partition] = threading.Event()
                self.add_future(self._recover(partition))
            self._watch_clocks()
            self._report()
            await asyncio.sleep(_TEND_EVERY_S)

    async def _recover(self, partition: int) -> None:
        started, stop = time.monotonic(), self._recoveries[partition]
        reading = asyncio.create_task(self._read_state(partition, stop))
        while (await asyncio.wait([reading], timeout=_SAVE_EVERY_S))[1]:
            if partition == TIMEKEEPER:
                notices = [[Recovering()]] * self._context.shards
                await deliver(self._app, mail_records(self._topics.mail, notices))
        if (recovered := reading.result()) and not stop.is_set():
            await self.shards.open(partition, *recovered)
            seconds = time.monotonic() - started
            metrics.RECOVERY_SECONDS.observe(seconds)
            log.info("Shard %d is ready, after %.1f seconds", partition, seconds)
        del self._recoveries[partition]

    async def _read_state(
        self, partition: int, stop: threading.Event
    ) -> tuple[Shard, Journal] | None:
        """None if it was stopped, or is worth another try."""
        context, tp = self._context, TP(self._topics.mail, partition)
        async with self._recovering:
            try:
                store = self._disk.store(partition)
                journal = await asyncio.to_thread(
                    catch_up, context.broker, self._topics, partition, context.shards, store, stop
                )
                return await asyncio.to_thread(self.shards.load, partition, store), journal
            except BrokerUnreachableError as error:
                if not stop.is_set():
                    log.warning("Waiting to read the state of %s: %s", tp, error)
                    await asyncio.sleep(_REWIND_EVERY_S)
                return None

    def _mail_waiting(self) -> tuple[int, float]:
        """In records, and about how many messages those hold."""
        consumer, records, messages = self._app.consumer, 0, 0.0
        for partition, hosted in self.shards.hosted.items():
            # Faust's thread may take the partition away at any moment, and aiokafka then asserts.
            with suppress(AssertionError):
                end = consumer.highwater(TP(self._topics.mail, partition)) or 0
                waiting = max(end - hosted.next_offset, 0)
                records, messages = records + waiting, messages + waiting * hosted.pack_size
        return records, messages

    def _watch_clocks(self) -> None:
        pulses, hosted = self._context.pulses, self.shards.hosted
        signs = {partition: each.shard.clock_signs for partition, each in hosted.items()}
        for partition in self._clock_signs.keys() - signs.keys():
            pulses.rest(_clock_of(partition))
        for partition, _ in signs.items() - self._clock_signs.items():
            pulses.beat(_clock_of(partition))
        self._clock_signs, last, self._ticks = signs, self._ticks, {}
        for partition, each in hosted.items():
            tick = (each.shard.state.clock.tick.present, time.monotonic())
            seen = last.get(partition, tick)
            self._ticks[partition] = seen if seen[0] == tick[0] else tick

    def _report(self) -> None:
        hosted = self.shards.hosted
        states = [each.shard.state for each in hosted.values()]
        records, messages = self._mail_waiting()
        metrics.LAG.labels(self._topics.mail).set(records)
        metrics.LAG_POSTS.labels(self._topics.mail).set(round(messages))
        metrics.LIVE_CASCADES.set(sum(state.head.cascades for state in states))
        metrics.STATE_BYTES.labels("memory").set(sum(state.memory_bytes for state in states))
        metrics.STATE_BYTES.labels("disk").set(self._disk.size())
        metrics.show_relater(next(filter(None, (e.shard.relater for e in hosted.values())), None))
        metrics.RECOVERING.set(len(self._owned - hosted.keys()))
        delays = (
            hosted[partition].shard.state.delay + time.monotonic() - heard_at
            for partition, (_, heard_at) in self._ticks.items()
        )
        metrics.CLOCK_DELAY.set(max(delays, default=0))


def _clock_of(partition: int) -> str:
    return f"the arrival clock of shard {partition}"
