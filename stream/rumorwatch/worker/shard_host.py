"""The graph role's second step: a Faust agent feeds mail to the shards that this worker owns.

Each step delivers the shards' outputs, then their state, and only then acknowledges the mail. A
crash at any point replays mail that the state has not seen, which repeats the same outputs.
"""

import asyncio
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import faust
import msgspec
from faust.types import TP

from rumornet.cascade.forecast import SizeForecast
from rumornet.text.format_1 import normalize
from rumorwatch.clocks import now_ms
from rumorwatch.errors import DataLostError
from rumorwatch.kafka.delivery import Record, deliver, mail_records
from rumorwatch.kafka.export import stored_pages
from rumorwatch.pipeline.messages import Message
from rumorwatch.pipeline.shard import Outputs, Shard
from rumorwatch.settings import Rules
from rumorwatch.storage import wire
from rumorwatch.storage.journal import Journal, Step
from rumorwatch.worker import metrics
from rumorwatch.worker.memory import release_freed_memory
from rumorwatch.worker.page_table import PageTable
from rumorwatch.worker.part import MIN_STEP_S, Context, Part

_MAX_UNSAVED_BYTES = 2 * 2**20
_REWIND_EVERY_S = 2.0
_REPORT_EVERY_S = 0.1
_GROWING = "growing cascades"

_mail = msgspec.msgpack.Decoder(list[Message])
log = logging.getLogger(__name__)


@dataclass
class _Hosted:
    shard: Shard
    journal: Journal
    next_offset: int
    saved_offset: int
    rewound_at: float = -_REWIND_EVERY_S
    renewed_at: float = field(default_factory=time.monotonic)


class ShardHost(Part):
    def __init__(self, context: Context, rules: Rules, forecast: SizeForecast) -> None:
        super().__init__()
        app, topics, shards = context.app, context.topics, context.shards
        self._app, self._topics, self._shards, self._pulses = app, topics, shards, context.pulses
        self._broker = context.broker
        self._rules, self._forecast = rules, forecast
        self._table = PageTable(app, shards, self._after_recovery)
        self._hosted: dict[int, _Hosted] = {}
        self._unsaved: list[faust.EventT[bytes]] = []
        self._unsaved_bytes = 0
        self._work_to_save = asyncio.Event()
        self._saving = asyncio.Lock()
        self._reported_at = 0.0
        mail = app.topic(topics.mail, key_type=bytes, value_type=bytes, value_serializer="raw")
        app.agent(mail, name="shards")(self._agent)

    async def on_start(self) -> None:
        self.add_future(self._save_forever())

    def saved_offsets(self) -> dict[int, int]:
        return {partition: hosted.saved_offset for partition, hosted in self._hosted.items()}

    async def _agent(self, stream: Any) -> None:
        try:
            async for event in stream.noack().events():
                await self._handle(event)
        except Exception as error:  # Faust would restart the agent, on state that is half changed
            await self._fail(error)

    async def _fail(self, error: Exception) -> None:
        self._hosted.clear()
        self._unsaved.clear()
        await self._app.crash(error)

    async def _handle(self, event: faust.EventT[bytes]) -> None:
        message = event.message
        hosted = self._hosted.get(message.partition)
        if hosted is None or message.offset > hosted.next_offset:
            event.ack()  # the group's offset is only a hint: the state says what has been read
            if hosted:
                await self._rewind(message.tp, hosted)
            return
        if message.offset == hosted.next_offset:
            with metrics.STAGE_SECONDS.labels("grow").time():
                messages = wire.load(message.value, _mail, message.topic)
                hosted.shard.handle(messages, round(message.timestamp * 1000), now_ms())
            metrics.BATCH_SIZE.labels("grow").observe(len(messages))
            hosted.next_offset += 1
        self._unsaved.append(event)
        self._unsaved_bytes += len(message.value or b"")
        self._work_to_save.set()
        if self._unsaved_bytes > _MAX_UNSAVED_BYTES:
            await self.save()

    async def _rewind(self, tp: TP, hosted: _Hosted) -> None:
        """Faust has run ahead of the state."""
        if time.monotonic() - hosted.rewound_at < _REWIND_EVERY_S:
            return
        hosted.rewound_at = time.monotonic()
        earliest = (await self._app.consumer.earliest_offsets(tp))[tp]
        if earliest > hosted.next_offset:  # perhaps only this worker is out of date
            async with self._saving:
                await self._reload(tp.partition)
            hosted = self._hosted[tp.partition]
        if earliest > hosted.next_offset:
            raise self._loss(tp, hosted.next_offset, f"starts at {earliest}")
        if not hosted.next_offset:
            log.warning("%s has no state for %s; rebuilding it from there", self._table.topic, tp)
        log.info("Reading %s again from offset %d", tp, hosted.next_offset)
        await self._app.consumer.seek_wait({tp: hosted.next_offset})

    def _loss(self, tp: TP, next_offset: int, extent: str) -> DataLostError:
        return DataLostError(
            f"{self._table.topic} has read partition {tp.partition} of {tp.topic} up to offset "
            f"{next_offset}, and that partition now {extent}",
            rebuild=True,
        )

    async def _save_forever(self) -> None:
        try:
            while True:
                await self._work_to_save.wait()
                next_at = time.monotonic() + MIN_STEP_S
                await self.save()
                await asyncio.sleep(next_at - time.monotonic())
        except Exception as error:
            await self._fail(error)

    async def save(self) -> None:
        async with self._saving:
            self._work_to_save.clear()
            events, self._unsaved, self._unsaved_bytes = self._unsaved, [], 0
            # Nothing is awaited between taking the outputs and the state, so that they agree.
            with metrics.STAGE_SECONDS.labels("journal").time():
                moved = {
                    partition: hosted
                    for partition, hosted in self._hosted.items()
                    if hosted.next_offset > hosted.journal.next_offset
                }
                outputs = [hosted.shard.take_outputs() for hosted in moved.values()]
                steps = {partition: self._record(hosted) for partition, hosted in moved.items()}
            try:
                with metrics.STAGE_SECONDS.labels("deliver").time():
                    await deliver(self._app, self._records(outputs))
                    metrics.count_outputs(outputs, now_ms())
                    await self._table.save(steps)
            except BaseException:
                self._hosted.clear()  # no later step may build on this one
                raise
            for hosted in moved.values():
                hosted.saved_offset = hosted.journal.next_offset
            for event in events:
                event.ack()
            if moved:
                self._pulses.beat(_GROWING)
            if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
                self._report()

    def _record(self, hosted: _Hosted) -> Step:
        if time.monotonic() - hosted.renewed_at > self._topics.erase_period:
            hosted.renewed_at = time.monotonic()
            hosted.journal.start_anew()
            normalize.cache_clear()  # fact-checks put sources through it
        return hosted.journal.record(hosted.shard.state, hosted.next_offset)

    def _records(self, outputs: list[Outputs]) -> Iterator[Record]:
        topics = self._topics
        for output in outputs:
            for alert in output.alerts:
                yield Record(topics.alerts, msgspec.json.encode(alert), alert.cascade_id.encode())
            for request in output.requests:
                # One key keeps a cascade's looks in order, on the scorer that has its texts.
                yield Record(topics.requests, wire.dump(request), request.look.cascade_id.encode())
        by_shard = zip(*(output.mail for output in outputs), strict=True)
        yield from mail_records(topics.mail, map(chain.from_iterable, by_shard))

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        states = [hosted.shard.state for hosted in self._hosted.values()]
        metrics.LIVE_CASCADES.set(sum(len(state.cascades) for state in states))
        owned = self._app.consumer.assignment()
        lags = [
            (self._app.consumer.highwater(tp) or 0) - hosted.next_offset
            for partition, hosted in self._hosted.items()
            if (tp := TP(self._topics.mail, partition)) in owned
        ]
        metrics.LAG.labels(self._topics.mail).set(sum(max(lag, 0) for lag in lags))

    async def _after_recovery(self) -> None:
        """Runs after every rebalance, before mail flows. Faust drops what this raises."""
        try:
            async with self._saving:
                stored = self._table.take_recovered()
                self._hosted = {p: h for p, h in self._hosted.items() if p in stored}
                while stored:
                    partition = next(iter(stored))
                    if not self._restore(partition, stored.pop(partition)):
                        await self._reload(partition)
                    release_freed_memory()
            tps = [TP(self._topics.mail, partition) for partition in self._hosted]
            for tp, end in (await self._app.consumer.highwaters(*tps)).items():
                if end < (next_offset := self._hosted[tp.partition].next_offset):
                    raise self._loss(tp, next_offset, f"ends at {end}")
            (self._pulses.beat if tps else self._pulses.rest)(_GROWING)
            self._report()
        except Exception as error:
            await self._fail(error)

    def _restore(self, partition: int, stored: dict[bytes, bytes]) -> bool:
        """False if the pages continue a chain whose start they lack, as after a cut recovery."""
        journal = Journal(stored, self._table.topic, self._shards)
        kept = self._hosted.get(partition)
        if kept and kept.next_offset >= journal.next_offset:
            kept.journal.absorb(journal)
        else:
            if kept:
                journal.absorb(kept.journal)
            shard = Shard(journal.restore(), self._rules, self._forecast, partition, self._shards)
            self._hosted[partition] = _Hosted(
                shard, journal, journal.next_offset, journal.next_offset
            )
        return self._hosted[partition].next_offset >= journal.furthest

    async def _reload(self, partition: int) -> None:
        """Read all of a partition's state, which Faust does only when the partition is new."""
        pages = await asyncio.to_thread(stored_pages, self._broker, self._topics, partition)
        self._restore(partition, pages)
