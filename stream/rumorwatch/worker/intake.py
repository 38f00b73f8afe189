"""The graph role's first step: raw records are decoded, and mailed to their shards."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from rumorwatch import formats
from rumorwatch.clocks import now_ms, steady_ms
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.kafka.delivery import Record, deliver, mail_records
from rumorwatch.kafka.group_rules import client_id
from rumorwatch.pipeline.arrival_clock import BEAT_S, TIMEKEEPER
from rumorwatch.pipeline.entrance import Entrance
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Beat
from rumorwatch.settings import Rules
from rumorwatch.worker import metrics
from rumorwatch.worker.arrivals import Arrivals
from rumorwatch.worker.batch_reader import Batch
from rumorwatch.worker.input_reader import InputReader
from rumorwatch.worker.part import MIN_STEP_S, Context

_LOG_APPEND_TIME = 1
_RECORDS_PER_BATCH = 8000


class Intake(InputReader):
    def __init__(
        self, context: Context, rules: Rules, author_key: bytes, must_wait: Callable[[], bool]
    ) -> None:
        topics = context.topics
        group = topics.group("intake")
        super().__init__(
            context, topics.raw, group, _RECORDS_PER_BATCH, rules.include_text, client_id(rules)
        )
        self._must_wait = must_wait
        self._entrance = Entrance(self.mailbox, author_key)
        self._arrivals: defaultdict[TopicPartition, Arrivals] = defaultdict(Arrivals)

    async def on_start(self) -> None:
        await super().on_start()
        self.add_future(self._beat_forever())

    async def fetch(self) -> Batch:
        if self._must_wait():
            await asyncio.sleep(MIN_STEP_S)
            metrics.INTAKE_WAIT.inc(MIN_STEP_S)
            return {}
        return await super().fetch()

    async def process(self, batch: Batch) -> list[Record]:
        if not batch:
            return []
        metrics.BATCH_SIZE.labels("decode").observe(sum(map(len, batch.values())))
        with metrics.STAGE_SECONDS.labels("decode").time():
            return await super().process(batch)

    def finished(self, positions: Mapping[TopicPartition, int]) -> Mapping[TopicPartition, int]:
        for tp, position in positions.items():
            self._arrivals[tp].hand_on(position)
        return positions

    def end_of(self, tp: TopicPartition) -> int:
        return max(super().end_of(tp), self._arrivals[tp].end)

    def show_lag(self, records: int) -> None:
        super().show_lag(records)
        metrics.LAG_POSTS.labels(self.topic).set(records)

    def decode(self, tp: TopicPartition, records: Sequence[ConsumerRecord]) -> list[Record]:
        admit, decode, rejects = self._entrance.admit, formats.decode, []
        steady, gaps = steady_ms(), list[str]()
        to_wall_ms = now_ms() - steady
        arrivals = self._arrivals[tp].place(
            *(records[0].offset, records[-1].offset),
            [record.timestamp - to_wall_ms for record in records],
            *(records[0].timestamp_type == _LOG_APPEND_TIME, steady),
        )
        for record, arrived_ms in zip(records, arrivals, strict=True):
            try:
                posts = decode(record.value, record.timestamp, record.key)
            except Ignored as ignored:
                metrics.IGNORED.labels(ignored.reason).inc()
                continue
            except Rejected as rejected:
                posts = list(rejected.salvaged)
                rejects.append(self.reject(record, rejected))
            for post in posts:
                gaps += formats.gaps(post)
                admit(post, arrived_ms + to_wall_ms)
        for gap, count in Counter(gaps).items():
            metrics.GAPS.labels(gap).inc(count)
        return rejects

    async def _beat_forever(self) -> None:
        """It asks the broker for the ends, since the consumer's own go stale while intake waits."""
        while not self.should_stop:
            asked_ms, owned = steady_ms(), self.consumer.assignment()
            for tp in self._arrivals.keys() - owned:
                del self._arrivals[tp]
            with suppress(KafkaError):
                for tp, end in (
                    await self.consumer.end_offsets(list(owned)) if owned else {}
                ).items():
                    self._arrivals[tp].see_end(max(end, self.end_of(tp)), asked_ms, steady_ms())
            await self._beat()
            await asyncio.sleep(BEAT_S - (steady_ms() - asked_ms) / 1000)

    async def _beat(self) -> None:
        delays = {
            tp.partition: (steady_ms() - through_ms) / 1000
            for tp in self.consumer.assignment()
            if (through_ms := self._arrivals[tp].read_through_ms()) is not None
        }
        # The topic's metadata is gone while the broker restarts.
        if partitions := self.consumer.partitions_for_topic(self.topic):
            mailbox = Mailbox(self.context.shards)
            mailbox.send_to_shard(TIMEKEEPER, Beat(delays, len(partitions), now_ms()))
            await deliver(self.context.app, mail_records(self.context.topics.mail, mailbox.take()))
