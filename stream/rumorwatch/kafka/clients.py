"""Publishing records and following alerts, with kafka-python."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from rumorwatch.errors import BrokerError
from rumorwatch.formats import MAX_RECORD_BYTES
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.topics import ensure_topics
from rumorwatch.settings import Topics
from rumorwatch.sources import Batch

_POLL_MS = 100
_BYTES_PER_FLUSH = 4 * 2**20

log = logging.getLogger(__name__)


class Published(NamedTuple):
    sent: int
    too_large: int


def publish(broker: str, topics: Topics, batches: Iterable[Batch]) -> Published:
    """Send the records as they are, unkeyed and spread over all partitions."""
    partitions = ensure_topics(broker, topics, [topics.raw])[topics.raw]
    options = {"batch_size": 256 * 1024, "linger_ms": 2, "allow_auto_create_topics": False}
    sent = too_large = unflushed = 0
    receipts: list[Any] = []
    with kafka_client(KafkaProducer, broker, **options) as producer:

        def confirm() -> None:
            producer.flush()
            if failed := [receipt for receipt in receipts if receipt.failed()]:
                cause = failed[0].exception
                raise BrokerError(f"{len(failed):,} records did not reach {topics.raw}: {cause}")
            receipts.clear()

        for batch in batches:
            for number, value, _ in batch.lines:
                if len(value) > MAX_RECORD_BYTES:
                    too_large += 1
                    log.warning("%s, line %d: too large to send", batch.origin, number)
                    continue
                receipts.append(producer.send(topics.raw, value, partition=sent % partitions))
                sent += 1
                unflushed += len(value)
            if unflushed > _BYTES_PER_FLUSH:  # the producer's own buffer has no limit
                confirm()
                unflushed = 0
        confirm()
    return Published(sent, too_large)


@contextmanager
def follow(
    broker: str, topics: Topics, name: str, *, from_start: bool
) -> Iterator[Iterator[list[bytes]]]:
    """Endless batches of a topic's values, some of them empty. No offset is committed."""
    count = ensure_topics(broker, topics, [name])[name]
    partitions = [TopicPartition(name, index) for index in range(count)]
    options = {"auto_offset_reset": "earliest" if from_start else "latest"}
    with kafka_client(KafkaConsumer, broker, fetch_max_wait_ms=_POLL_MS, **options) as consumer:
        consumer.assign(partitions)
        for partition in partitions:
            consumer.position(partition)  # fixes where "latest" is before the caller goes on

        def batches() -> Iterator[list[bytes]]:
            while True:
                fetched = consumer.poll(timeout_ms=_POLL_MS).values()
                records = sorted((r for part in fetched for r in part), key=lambda r: r.timestamp)
                yield [record.value for record in records]

        yield batches()
