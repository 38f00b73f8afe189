"""Fact-checks in, and on to the relater."""

import asyncio

from rumorwatch.formats import feedback
from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.delivery import Record
from rumorwatch.pipeline.messages import Checked
from rumorwatch.worker import metrics
from rumorwatch.worker.batch_reader import Batch, BatchReader
from rumorwatch.worker.part import Context
from rumorwatch.worker.rejects import reject

_RECORDS_PER_BATCH = 250
CHECKS_PER_S = 2000
"""Any faster, and a bulk load would lie ahead of live answers in the relater's mail."""


class FeedbackReader(BatchReader):
    def __init__(self, context: Context, include_text: bool) -> None:
        topics = context.topics
        super().__init__(context, topics.feedback, topics.group("feedback"), _RECORDS_PER_BATCH)
        self._include_text = include_text

    async def process(self, batch: Batch) -> list[Record]:
        rejects, topic = [], self.context.topics.rejected
        for record in (record for records in batch.values() for record in records):
            version = (record.timestamp, record.partition, record.offset)
            try:
                check = feedback.to_check(feedback.parse(record.value), version)
            except Rejected as rejected:
                rejects.append(reject(topic, record, rejected, self._include_text))
            else:
                metrics.FACT_CHECKS.inc()
                self.mailbox.send_to_relater(Checked(check))
        await asyncio.sleep(sum(map(len, batch.values())) / CHECKS_PER_S)
        return rejects
