"""The graph role's first step: raw records are decoded, and mailed to their shards."""

from collections.abc import Mapping

from rumorwatch import formats
from rumorwatch.clocks import now_ms
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.kafka.delivery import Record
from rumorwatch.pipeline.arrival_clock import BEAT_MS
from rumorwatch.pipeline.messages import Arrive, InputRead
from rumorwatch.worker import metrics
from rumorwatch.worker.batch_reader import Batch, BatchReader
from rumorwatch.worker.part import Context
from rumorwatch.worker.rejects import reject

_LOG_APPEND_TIME = 1
_RECORDS_PER_BATCH = 8000


class Intake(BatchReader):
    def __init__(self, context: Context, include_text: bool) -> None:
        topics = context.topics
        super().__init__(context, topics.raw, topics.group("intake"), _RECORDS_PER_BATCH)
        self._include_text = include_text
        self._read_to_end: set[int] = set()
        self._beat_ms = 0

    async def process(self, batch: Batch, lags: Mapping[int, int]) -> list[Record]:
        fetched_ms = now_ms()
        rejects = []
        if batch:
            metrics.BATCH_SIZE.labels("decode").observe(sum(map(len, batch.values())))
            with metrics.STAGE_SECONDS.labels("decode").time():
                rejects = self._decode(batch, fetched_ms)
        self._read_to_end.update(partition for partition, lag in lags.items() if not lag)
        if self._read_to_end and abs(fetched_ms - self._beat_ms) >= BEAT_MS:
            total = len(self.consumer.partitions_for_topic(self.topic) or ())
            if total:  # its metadata is gone while the broker restarts
                self.mailbox.broadcast(InputRead(sorted(self._read_to_end), total))
                self._read_to_end, self._beat_ms = set(), fetched_ms
        return rejects

    def _decode(self, batch: Batch, fetched_ms: int) -> list[Record]:
        send, decode = self.mailbox.send, formats.decode
        rejects = []
        for records in batch.values():
            for record in records:
                try:
                    posts = decode(record.value, record.timestamp, record.key)
                except Ignored as ignored:
                    metrics.IGNORED.labels(ignored.reason).inc()
                    continue
                except Rejected as rejected:
                    topic, posts = self.context.topics.rejected, list(rejected.salvaged)
                    rejects.append(reject(topic, record, rejected, self._include_text))
                stamped = record.timestamp_type == _LOG_APPEND_TIME
                for post in posts:
                    send(post.id, Arrive(post, record.timestamp if stamped else fetched_ms))
        return rejects
