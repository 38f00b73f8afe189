"""The score role: requests in, answers back to the shards. It keeps only caches."""

import asyncio
import time
from collections.abc import Mapping

from aiokafka import ConsumerRecord, TopicPartition

from rumorwatch.kafka.delivery import Record
from rumorwatch.scoring.process import ScorerProcess
from rumorwatch.worker import metrics
from rumorwatch.worker.batch_reader import Batch, BatchReader
from rumorwatch.worker.part import Context

_REQUESTS_PER_BATCH = {"cpu": 128, "cuda": 1024}


class ScoreReader(BatchReader):
    """There is no wait for a batch to fill: the next one forms while the model works."""

    def __init__(self, context: Context, scorer: ScorerProcess, device: str) -> None:
        topics, self._limit = context.topics, _REQUESTS_PER_BATCH[device]
        super().__init__(context, topics.requests, topics.group("score"), self._limit)
        self._scorer = scorer
        self._forgot_at = time.monotonic()
        self._next: dict[TopicPartition, list[ConsumerRecord]] = {}
        self._shown_model: tuple[str, ...] = ()
        self._show_scorer()

    async def fetch(self, limit: int | None = None) -> Batch:
        batch, self._next = self._next, {}
        return batch or await super().fetch(limit)

    async def process(self, batch: Batch, lags: Mapping[int, int]) -> list[Record]:
        forming = asyncio.create_task(self._form_next())
        try:
            await self._score(batch)
        finally:
            forming.cancel()
        await asyncio.wait([forming])
        if not forming.cancelled():
            forming.result()
        return []

    async def _form_next(self) -> None:
        """The consumer's own prefetch stops at the first record, so the rest would miss a batch."""
        while room := self._limit - sum(map(len, self._next.values())):
            for tp, records in (await super().fetch(room)).items():
                self._next.setdefault(tp, []).extend(records)

    async def _score(self, batch: Batch) -> None:
        if time.monotonic() - self._forgot_at > self.context.topics.erase_period:
            self._forgot_at = time.monotonic()
            await self._scorer.forget_texts()
        # An empty record only closes a segment.
        if requests := [r.value for records in batch.values() for r in records if r.value]:
            metrics.BATCH_SIZE.labels("score").observe(len(requests))
            metrics.BATCH_FILL.observe(len(requests) / self._limit)
            with metrics.STAGE_SECONDS.labels("score").time():
                answers = await self._scorer.score(requests, self.topic)
            self._show_scorer()
            for scored in answers:
                self.mailbox.send(scored.look.cascade_id, scored)

    def _show_scorer(self) -> None:
        metrics.GPU_MEMORY.set(self._scorer.gpu_bytes)
        if self._shown_model != self._scorer.model:  # a new process reads the folder again
            self._shown_model = self._scorer.model
            metrics.MODEL.clear()
            metrics.MODEL.labels(*self._shown_model).set(1)
