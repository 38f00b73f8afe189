"""The notice that an unusable record gets."""

import msgspec
from aiokafka import ConsumerRecord

from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.delivery import Record
from rumorwatch.worker import metrics

_QUOTED_BYTES = 4000


def reject(topic: str, record: ConsumerRecord, rejected: Rejected, include_text: bool) -> Record:
    metrics.REJECTS.labels(rejected.reason).inc()
    notice = {
        "schema": 1,
        "reason": rejected.reason,
        "detail": str(rejected),
        "topic": record.topic,
        "partition": record.partition,
        "offset": record.offset,
    }
    if include_text:
        notice["text"] = (record.value or b"")[:_QUOTED_BYTES].decode(errors="replace")
    return Record(topic, msgspec.json.encode(notice))
