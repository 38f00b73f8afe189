"""The graph role's first step: raw records are decoded, and mailed to their shards."""

from collections.abc import Mapping

import faust
import msgspec
from aiokafka import ConsumerRecord

from rumorwatch import formats, metrics
from rumorwatch.clocks import now_ms
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.kafka.batch_reader import Batch, BatchReader
from rumorwatch.kafka.delivery import Record, deliver, mail_records
from rumorwatch.pipeline.arrival_clock import BEAT_MS
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Arrive, InputRead
from rumorwatch.settings import Topics

_LOG_APPEND_TIME = 1
_RECORDS_PER_BATCH = 8000


class Intake(BatchReader):
    def __init__(self, app: faust.App, broker: str, topics: Topics, shards: int) -> None:
        super().__init__(broker, topics.raw, f"{topics.app_id}-intake", _RECORDS_PER_BATCH)
        self._app = app
        self._topics = topics
        self._mailbox = Mailbox(shards)
        self._read_to_end: set[int] = set()
        self._beat_ms = 0

    async def process(self, batch: Batch, lags: Mapping[int, int]) -> None:
        fetched_ms = now_ms()
        rejects = []
        if batch:
            metrics.BATCH_SIZE.labels("decode").observe(sum(map(len, batch.values())))
            with metrics.STAGE_SECONDS.labels("decode").time():
                rejects = self._decode(batch, fetched_ms)
        self._read_to_end.update(partition for partition, lag in lags.items() if not lag)
        if self._read_to_end and abs(fetched_ms - self._beat_ms) >= BEAT_MS:
            total = len(self.consumer.partitions_for_topic(self.topic))
            self._mailbox.broadcast(InputRead(sorted(self._read_to_end), total))
            self._read_to_end, self._beat_ms = set(), fetched_ms
        await deliver(self._app, [*mail_records(self._topics.mail, self._mailbox.take()), *rejects])

    def _decode(self, batch: Batch, fetched_ms: int) -> list[Record]:
        send = self._mailbox.send
        rejects = []
        for records in batch.values():
            for record in records:
                stamped = record.timestamp_type == _LOG_APPEND_TIME
                arrived_ms = record.timestamp if stamped else fetched_ms
                try:
                    for post in formats.decode(record.value, record.timestamp):
                        send(post.id, Arrive(post, arrived_ms))
                except Ignored as ignored:
                    metrics.IGNORED.labels(ignored.reason).inc()
                except Rejected as rejected:
                    metrics.REJECTS.labels(rejected.reason).inc()
                    rejects.append(Record(self._topics.rejected, _notice(record, rejected)))
        return rejects


def _notice(record: ConsumerRecord, rejected: Rejected) -> bytes:
    return msgspec.json.encode(
        {
            "schema": 1,
            "reason": rejected.reason,
            "detail": str(rejected),
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
        }
    )
