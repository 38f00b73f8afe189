"""Reading a topic a whole fetch at a time, clear of Faust's per-event path."""

import logging
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from rumorwatch import metrics
from rumorwatch.kafka.connection import HEARTBEAT_S, SESSION_TIMEOUT_S

_COMMIT_EVERY_S = 1.0
_POLL_MS = 100

log = logging.getLogger(__name__)

Batch = Mapping[TopicPartition, Sequence[ConsumerRecord]]


class BatchReader(faust.Service):
    """An offset is committed only after `process` has returned for its record."""

    def __init__(self, broker: str, topic: str, group: str, max_records: int) -> None:
        super().__init__()
        self.topic = topic
        self.polled_at: float | None = None
        self.consumer = AIOKafkaConsumer(
            topic,
            bootstrap_servers=broker.split(","),
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_poll_records=max_records,
            max_poll_interval_ms=3_600_000,
            fetch_max_wait_ms=_POLL_MS,
            session_timeout_ms=SESSION_TIMEOUT_S * 1000,
            heartbeat_interval_ms=HEARTBEAT_S * 1000,
            metadata_max_age_ms=30_000,
        )
        self._processed: dict[TopicPartition, int] = {}

    @abstractmethod
    async def process(self, batch: Batch, lags: Mapping[int, int]) -> None:
        """Deliver all that the batch gives rise to. `lags` is what remains, by partition."""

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
        committed_at = time.monotonic()
        while not self.should_stop:
            batch = await self.consumer.getmany(timeout_ms=_POLL_MS)
            self.polled_at = time.monotonic()
            lags = await self._lags()
            await self.process(batch, lags)
            metrics.LAG.labels(self.topic).set(sum(lags.values()))
            self._processed.update({tp: records[-1].offset + 1 for tp, records in batch.items()})
            if time.monotonic() - committed_at > _COMMIT_EVERY_S:
                committed_at = time.monotonic()
                await self._commit()

    async def _lags(self) -> dict[int, int]:
        lags = {}
        for tp in self.consumer.assignment():
            if (end := self.consumer.last_stable_offset(tp)) is not None:
                lags[tp.partition] = max(end - await self.consumer.position(tp), 0)
        return lags

    async def _commit(self) -> None:
        owned = self.consumer.assignment()
        offsets = {tp: offset for tp, offset in self._processed.items() if tp in owned}
        self._processed = {}
        try:
            if offsets:
                await self.consumer.commit(offsets)
        except (CommitFailedError, IllegalStateError):
            log.info("%s was rebalanced; its last records will be read again", self.topic)
