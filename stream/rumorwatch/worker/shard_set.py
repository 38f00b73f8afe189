"""The shards that a worker owns, and the order in which their work is made to last.

Outputs are delivered often, and state is saved about once a second:

    1. deliver the mail, requests and alerts     a crash after this repeats them, unchanged
    2. write the step to the state topic         from here on, its mail is not handled again
    3. write the step to the disk                a crash before this reads it from the topic

Nothing here knows of Faust, so the tests run this very code on a broker in memory.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumorwatch.kafka.delivery import Record, mail_records
from rumorwatch.pipeline.messages import Message
from rumorwatch.pipeline.shard import Outputs, Shard
from rumorwatch.pipeline.shelves import Store
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Memory, Rules, Topics
from rumorwatch.storage import wire
from rumorwatch.storage.journal import Journal
from rumorwatch.storage.requests import dump_request
from rumorwatch.worker import metrics

Deliver = Callable[[Iterable[Record]], Awaitable[list[int]]]

_MAX_UNDELIVERED_BYTES = 2 * 2**20
_MAIL_BYTES_PER_RECORD = 100  # weighs the records that timers change against mail

_mail = msgspec.msgpack.Decoder(list[Message])


@dataclass
class Hosted:
    shard: Shard
    journal: Journal
    next_offset: int
    pack_size: float = 1.0
    """Messages in a record of mail, lately."""


class ShardSet:
    """A shard leaves `hosted` if another worker has saved it. Its owner must then open it again."""

    def __init__(
        self,
        topics: Topics,
        shards: int,
        rules: Rules,
        forecast: SizeForecast,
        memory: Memory,
        deliver: Deliver,
        clock: Callable[[], int],
    ) -> None:
        self.hosted: dict[int, Hosted] = {}
        self._topics, self._shards, self._rules, self._forecast = topics, shards, rules, forecast
        self._memory, self._send, self._clock = memory, deliver, clock
        self._changing, self._delivering = asyncio.Lock(), asyncio.Lock()
        self._undelivered_bytes = self._unsaved_bytes = 0

    def load(self, partition: int, store: Store) -> Shard:
        """Any thread may call it. The relater indexes its claims here, which can take long."""
        return Shard(ShardState(store), self._rules, self._forecast, partition, self._shards)

    async def open(self, partition: int, shard: Shard, journal: Journal) -> None:
        async with self._changing:
            self.hosted[partition] = Hosted(shard, journal, journal.mark.mail_offset)

    async def drop(self, partition: int) -> None:
        """Afterwards nothing here touches its store."""
        async with self._changing:
            self.hosted.pop(partition, None)

    async def handle(self, partition: int, offset: int, record: bytes, sent_ms: int) -> None:
        """Does nothing unless the record is the shard's next."""
        async with self._changing:
            hosted = self.hosted.get(partition)
            if not hosted or offset != hosted.next_offset or not await self._work(partition):
                return
            with metrics.STAGE_SECONDS.labels("grow").time():
                messages = wire.load(record, _mail, self._topics.mail)
                hosted.shard.handle(messages, sent_ms, self._clock())
            metrics.BATCH_SIZE.labels("grow").observe(len(messages))
            hosted.next_offset += 1
            hosted.pack_size += (len(messages) - hosted.pack_size) / 8
            self._undelivered_bytes += len(record)
            self._unsaved_bytes += len(record)
            await self._work(partition)
            if self._unsaved_bytes > self._memory.unsaved_mail:
                await self._save()
            elif self._undelivered_bytes > _MAX_UNDELIVERED_BYTES:
                await self.deliver()

    async def deliver(self) -> None:
        async with self._delivering:
            outputs = [hosted.shard.take_outputs() for hosted in self.hosted.values()]
            self._undelivered_bytes = 0
            with metrics.STAGE_SECONDS.labels("deliver").time():
                await self._send_or_drop_all(self._records(outputs))
            metrics.count_outputs(outputs, self._clock())

    async def save(self) -> None:
        async with self._changing:
            await self._save()

    async def _work(self, partition: int) -> bool:
        """Chores and timers, with room made after each slice. False if the shard was lost."""
        while (hosted := self.hosted.get(partition)) and hosted.shard.work(self._clock()):
            unsaved_bytes = hosted.shard.state.unsaved_records * _MAIL_BYTES_PER_RECORD
            full = hosted.shard.state.memory_bytes > self._memory.objects
            await (
                self._save if full or unsaved_bytes > self._memory.unsaved_mail else self.deliver
            )()
            await asyncio.sleep(0)  # a slice may have nothing to wait for
        return hosted is not None

    async def _save(self) -> None:
        await self.deliver()
        self._unsaved_bytes, hosted = 0, dict(self.hosted)
        # Without sweeps, a short retention would leave the topic far larger than the state.
        every_s = min(self._topics.erase_period, self._rules.retention)
        with metrics.STAGE_SECONDS.labels("journal").time():
            steps = {
                partition: each.journal.next_step(
                    each.shard.state.take_changes(),
                    *(each.next_offset, self._clock(), every_s),
                    self._memory.unsaved_mail // 2 // len(hosted),
                )
                for partition, each in hosted.items()
            }
        pages = (
            Record(self._topics.state, page, partition=partition)
            for partition, step in steps.items()
            for page in step.pages
        )
        offsets = iter(await self._send_or_drop_all(pages))
        self.hosted.clear()  # so that none stays if the disk fails
        with metrics.STAGE_SECONDS.labels("disk").time():
            for partition, step in steps.items():
                if hosted[partition].journal.commit(step, list(islice(offsets, len(step.pages)))):
                    self.hosted[partition] = hosted[partition]
        states = [each.shard.state for each in self.hosted.values()]
        if sum(state.memory_bytes for state in states) > self._memory.objects:
            for state in states:
                state.release()

    async def _send_or_drop_all(self, records: Iterable[Record]) -> list[int]:
        try:
            return await self._send(records)
        except BaseException:
            self.hosted.clear()  # no later step may build on what was not delivered
            raise

    def _records(self, outputs: list[Outputs]) -> Iterator[Record]:
        topics = self._topics
        for output in outputs:
            for alert in output.alerts:
                yield Record(topics.alerts, msgspec.json.encode(alert), alert.cascade_id.encode())
            for request in output.requests:
                # One key keeps a cascade's looks in order, on the scorer that has its texts.
                yield Record(
                    topics.requests, dump_request(request), request.look.cascade_id.encode()
                )
            for encoding in output.encodings:
                yield Record(topics.requests, wire.dump(encoding), b"%d" % encoding.serials[0])
            for story_id, story in output.stories:
                yield Record(
                    topics.stories, msgspec.json.encode(story) if story else None, story_id.encode()
                )
        by_shard = zip(*(output.mail for output in outputs), strict=True)
        yield from mail_records(topics.mail, map(chain.from_iterable, by_shard))
