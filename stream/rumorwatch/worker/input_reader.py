"""What the readers of the two input topics share: others' records may be Avro, or unusable."""

from abc import abstractmethod
from collections.abc import Sequence

from aiokafka import ConsumerRecord, TopicPartition

from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.delivery import Record
from rumorwatch.worker.batch_reader import Batch, BatchReader
from rumorwatch.worker.json_records import JsonRecords
from rumorwatch.worker.part import Context
from rumorwatch.worker.rejects import reject


class InputReader(BatchReader):
    def __init__(
        self,
        context: Context,
        topic: str,
        group: str,
        max_records: int,
        include_text: bool,
        client_id: str = "rumorwatch",
    ) -> None:
        super().__init__(context, topic, group, max_records, client_id)
        self._include_text = include_text
        self.json = JsonRecords(context.registry, topic, self.show_life)

    @abstractmethod
    def decode(self, tp: TopicPartition, records: Sequence[ConsumerRecord]) -> list[Record]:
        """Fill the mailbox from these JSON records, and return the notices of the rejected."""

    async def process(self, batch: Batch) -> list[Record]:
        notices: list[Record] = []
        for tp, fetched in batch.items():
            async for records, refused in self.json.slices(fetched):
                notices += [self.reject(record, rejected) for record, rejected in refused]
                notices += self.decode(tp, records) if records else ()
        return notices

    def reject(self, record: ConsumerRecord, rejected: Rejected) -> Record:
        return reject(self.context.topics.rejected, record, rejected, self._include_text)
