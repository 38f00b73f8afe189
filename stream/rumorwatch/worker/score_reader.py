"""The score role: requests in, answers to the relater. It keeps only caches."""

import asyncio
import time
from collections.abc import Mapping

from aiokafka import TopicPartition

from rumorwatch.kafka.delivery import Record
from rumorwatch.scoring.process import ScorerProcess
from rumorwatch.storage.requests import load_look
from rumorwatch.worker import metrics
from rumorwatch.worker.batch_reader import Batch, BatchReader
from rumorwatch.worker.part import Context
from rumorwatch.worker.request_queue import RequestQueue

_REQUESTS_PER_BATCH = {"cpu": 128, "cuda": 1024}
_RECORDS_PER_FETCH = 4096


class ScoreReader(BatchReader):
    """There is no wait for a batch to fill: it reads ahead while the model works."""

    def __init__(self, context: Context, scorer: ScorerProcess, device: str) -> None:
        topics = context.topics
        super().__init__(context, topics.requests, topics.group("score"), _RECORDS_PER_FETCH)
        self._scorer, self._limit = scorer, _REQUESTS_PER_BATCH[device]
        self._forgot_at = time.monotonic()
        self._queue: RequestQueue[TopicPartition] = RequestQueue()
        self._owned: set[TopicPartition] = set()
        self._shown_model: tuple[str, ...] = ()
        self._show_scorer()

    async def fetch(self) -> Batch:
        return {} if self._queue else await super().fetch()

    async def process(self, batch: Batch) -> list[Record]:
        self._enqueue(batch)
        if (owned := set(self.consumer.assignment())) != self._owned:
            self._owned = owned
            self._queue.keep_only(owned)
        requests, skipped = self._queue.take(self._limit)
        metrics.SKIPPED_LOOKS.inc(skipped)
        reading = asyncio.create_task(self._read_ahead())
        try:
            await self._score(requests)
        finally:
            reading.cancel()
        await asyncio.wait([reading])
        if not reading.cancelled():
            reading.result()
        return []

    def finished(self, positions: Mapping[TopicPartition, int]) -> Mapping[TopicPartition, int]:
        lowest = self._queue.lowest_offsets()
        return {tp: min(at, lowest.get(tp, at)) for tp, at in positions.items()}

    def show_lag(self, records: int) -> None:
        super().show_lag(records + len(self._queue))

    def _enqueue(self, batch: Batch) -> None:
        for tp, records in batch.items():
            for record in records:
                if record.value:  # an empty record only closes a segment
                    look = load_look(record.value, self.topic)
                    self._queue.add(tp, record.offset, look, record.value)

    async def _read_ahead(self) -> None:
        while not self._queue.is_full:
            self._enqueue(await super().fetch())

    async def _score(self, requests: list[bytes]) -> None:
        if time.monotonic() - self._forgot_at > self.context.topics.erase_period:
            self._forgot_at = time.monotonic()
            await self._scorer.forget_texts()
        if requests:
            metrics.BATCH_SIZE.labels("score").observe(len(requests))
            metrics.BATCH_FILL.observe(len(requests) / self._limit)
            with metrics.STAGE_SECONDS.labels("score").time():
                answers = await self._scorer.score(requests, self.topic)
            self._show_scorer()
            for answer in answers:
                self.mailbox.send_to_relater(answer)

    def _show_scorer(self) -> None:
        metrics.GPU_MEMORY.set(self._scorer.gpu_bytes)
        if self._shown_model != self._scorer.model:  # a new process reads the folder again
            self._shown_model = self._scorer.model
            metrics.MODEL.clear()
            metrics.MODEL.labels(*self._shown_model).set(1)
