"""The score role: requests in, judgements back to the shards. It keeps no state."""

from collections.abc import Mapping

import faust

from rumorwatch import metrics
from rumorwatch.kafka.batch_reader import Batch, BatchReader
from rumorwatch.kafka.delivery import deliver, mail_records
from rumorwatch.kafka.scorer_process import ScorerProcess
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.settings import Topics

_REQUESTS_PER_BATCH = 512


class ScoreReader(BatchReader):
    """There is no wait for a batch to fill: the next one forms while the model works."""

    def __init__(
        self, app: faust.App, broker: str, topics: Topics, shards: int, scorer: ScorerProcess
    ) -> None:
        super().__init__(broker, topics.requests, f"{topics.app_id}-score", _REQUESTS_PER_BATCH)
        self._app = app
        self._topics = topics
        self._mailbox = Mailbox(shards)
        self._scorer = scorer

    async def process(self, batch: Batch, lags: Mapping[int, int]) -> None:
        requests = [record.value for records in batch.values() for record in records]
        if not requests:
            return
        metrics.BATCH_SIZE.labels("score").observe(len(requests))
        with metrics.STAGE_SECONDS.labels("score").time():
            results = await self._scorer.score(requests, self.topic)
        for scored in results:
            self._mailbox.send(scored.look.cascade_id, scored)
        await deliver(self._app, mail_records(self._topics.mail, self._mailbox.take()))
