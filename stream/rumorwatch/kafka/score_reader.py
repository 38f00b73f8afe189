"""The score role: requests in, answers back to the shards. It keeps only caches."""

import time
from collections.abc import Mapping

from rumorwatch import metrics
from rumorwatch.kafka.batch_reader import Batch, BatchReader
from rumorwatch.kafka.delivery import Record
from rumorwatch.kafka.part import Context
from rumorwatch.kafka.scorer_process import ScorerProcess

_REQUESTS_PER_BATCH = {"cpu": 128, "cuda": 1024}


class ScoreReader(BatchReader):
    """There is no wait for a batch to fill: the next one forms while the model works."""

    def __init__(self, context: Context, scorer: ScorerProcess, device: str) -> None:
        topics, self._limit = context.topics, _REQUESTS_PER_BATCH[device]
        super().__init__(context, topics.requests, topics.group("score"), self._limit)
        self._scorer = scorer
        self._forgot_at = time.monotonic()

    async def process(self, batch: Batch, lags: Mapping[int, int]) -> list[Record]:
        if time.monotonic() - self._forgot_at > self.context.topics.erase_period:
            self._forgot_at = time.monotonic()
            await self._scorer.forget_texts()
        # An empty record only closes a segment.
        if requests := [r.value for records in batch.values() for r in records if r.value]:
            metrics.BATCH_SIZE.labels("score").observe(len(requests))
            metrics.BATCH_FILL.observe(len(requests) / self._limit)
            with metrics.STAGE_SECONDS.labels("score").time():
                answers = await self._scorer.score(requests, self.topic)
            for scored in answers:
                self.mailbox.send(scored.look.cascade_id, scored)
        return []
