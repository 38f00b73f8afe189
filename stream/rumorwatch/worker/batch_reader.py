"""Reading a topic a whole fetch at a time, clear of Faust's per-event path."""

import asyncio
import logging
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import (
    CommitFailedError,
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from rumorwatch.errors import DataLostError
from rumorwatch.kafka.connection import security
from rumorwatch.kafka.delivery import Record, deliver, mail_records
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.worker import metrics
from rumorwatch.worker.part import MIN_STEP_S, Context, Part
from rumorwatch.worker.tokens import AsyncTokens

_COMMIT_EVERY_S = 1.0
_POLL_MS = 250
_FETCH_BYTES = 8 * 2**20

log = logging.getLogger(__name__)

Batch = Mapping[TopicPartition, Sequence[ConsumerRecord]]


class BatchReader(Part):
    """An offset is committed only after all that came of its record has been delivered."""

    def __init__(
        self,
        context: Context,
        topic: str,
        group: str,
        max_records: int,
        client_id: str = "rumorwatch",
    ) -> None:
        super().__init__()
        self.context = context
        self.topic = topic
        self._max_records = max_records
        self.mailbox = Mailbox(context.shards)
        self.consumer = AIOKafkaConsumer(
            topic,
            bootstrap_servers=context.broker.servers.split(","),
            group_id=group,
            client_id=client_id,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            max_poll_records=max_records,
            max_poll_interval_ms=3_600_000,
            fetch_max_wait_ms=_POLL_MS,
            fetch_max_bytes=_FETCH_BYTES,
            session_timeout_ms=round(context.broker.session_timeout * 1000),
            heartbeat_interval_ms=round(context.broker.heartbeat * 1000),
            metadata_max_age_ms=30_000,
            **security(context.broker, AsyncTokens),
        )
        self._processed: dict[TopicPartition, int] = {}

    @abstractmethod
    async def process(self, batch: Batch) -> list[Record]:
        """Fill the mailbox, and return any other outputs."""

    def finished(self, positions: Mapping[TopicPartition, int]) -> Mapping[TopicPartition, int]:
        """All that came of the last batch is delivered. Returns the offsets to commit."""
        return positions

    def end_of(self, tp: TopicPartition) -> int:
        """It counts the records that an open transaction still hides."""
        return (self.consumer.highwater(tp) or 0) if tp in self.consumer.assignment() else 0

    def show_lag(self, records: int) -> None:
        metrics.LAG.labels(self.topic).set(records)

    def show_life(self) -> None:
        self.context.pulses.beat(f"reading {self.topic}")

    async def on_start(self) -> None:
        await self.consumer.start()
        self.add_future(self._read())

    async def on_shutdown(self) -> None:
        try:
            await self._commit()
        except KafkaError as error:
            log.warning("The last records of %s will be read again: %s", self.topic, error)
        await self.consumer.stop()

    async def _read(self) -> None:
        context, committed_at = self.context, time.monotonic()
        while not self.should_stop:
            self.show_life()
            batch = await self.fetch()
            next_at = time.monotonic() + MIN_STEP_S
            others = await self.process(batch)
            positions = await self._positions()
            mail = mail_records(context.topics.mail, self.mailbox.take())
            await deliver(context.app, [*mail, *others])
            self._processed.update(self.finished(positions))
            self.show_lag(lag := sum(max(self.end_of(tp) - at, 0) for tp, at in positions.items()))
            if time.monotonic() - committed_at > _COMMIT_EVERY_S:
                committed_at = time.monotonic()
                await self._commit()
            if batch and lag < self._max_records:
                await asyncio.sleep(next_at - time.monotonic())

    async def fetch(self) -> Batch:
        try:
            batch: Batch = await self.consumer.getmany(timeout_ms=_POLL_MS)
        except NoOffsetForPartitionError as error:  # a partition that has just been added
            if (tp := error.args[0]) in self.consumer.assignment():
                await self.consumer.seek_to_beginning(tp)
            return {}
        except OffsetOutOfRangeError as error:
            ((tp, offset),) = error.args[0].items()
            raise DataLostError(
                f"{tp.topic} no longer has offset {offset} of partition {tp.partition}, which we "
                "had yet to read"
            ) from None
        return batch

    async def _positions(self) -> dict[TopicPartition, int]:
        consumer, positions = self.consumer, {}
        for tp in [tp for tp in consumer.assignment() if consumer.highwater(tp) is not None]:
            with suppress(IllegalStateError):  # a rebalance has just taken the partition
                positions[tp] = await consumer.position(tp)
        return positions

    async def _commit(self) -> None:
        owned = self.consumer.assignment()
        offsets = {tp: offset for tp, offset in self._processed.items() if tp in owned}
        self._processed = {}
        try:
            if offsets:
                await self.consumer.commit(offsets)
        except CommitFailedError, IllegalStateError:
            log.info("%s was rebalanced; its last records will be read again", self.topic)
