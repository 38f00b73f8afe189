"""Fact-checks in, and on to the relater."""

import asyncio
from collections.abc import Sequence

from aiokafka import ConsumerRecord, TopicPartition

from rumorwatch.formats import feedback
from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.delivery import Record
from rumorwatch.pipeline.messages import Checked
from rumorwatch.worker import metrics
from rumorwatch.worker.batch_reader import Batch
from rumorwatch.worker.input_reader import InputReader
from rumorwatch.worker.part import Context

_RECORDS_PER_BATCH = 250
CHECKS_PER_S = 2000
"""Any faster, and a bulk load would lie ahead of live answers in the relater's mail."""


class FeedbackReader(InputReader):
    def __init__(self, context: Context, include_text: bool) -> None:
        topics = context.topics
        group = topics.group("feedback")
        super().__init__(context, topics.feedback, group, _RECORDS_PER_BATCH, include_text)

    async def process(self, batch: Batch) -> list[Record]:
        rejects = await super().process(batch)
        await asyncio.sleep(sum(map(len, batch.values())) / CHECKS_PER_S)
        return rejects

    def decode(self, tp: TopicPartition, records: Sequence[ConsumerRecord]) -> list[Record]:
        rejects = []
        for record in records:
            version = (record.timestamp, record.partition, record.offset)
            try:
                check = feedback.to_check(feedback.parse(record.value), version)
            except Rejected as rejected:
                rejects.append(self.reject(record, rejected))
            else:
                metrics.FACT_CHECKS.inc()
                self.mailbox.send_to_relater(Checked(check))
        return rejects
