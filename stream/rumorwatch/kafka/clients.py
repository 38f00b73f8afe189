"""Publishing and reading topics from the commands, with kafka-python."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from rumorwatch.errors import BrokerError
from rumorwatch.formats import mastodon, native
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.topics import ensure_topics
from rumorwatch.settings import Broker, Topics
from rumorwatch.sources.batch import Batch, Line
from rumorwatch.sources.tally import Tally

_POLL_MS = 100
_BYTES_PER_FLUSH = 4 * 2**20
_LARGEST_SENT = 900_000  # a broker takes about a million bytes by default
_RECORDS_PER_PARTITION = 64


class Publisher:
    def __init__(self, producer: Any, topic: str, partitions: int) -> None:
        self.sent = self._unconfirmed_bytes = 0
        self._producer, self._topic, self._partitions = producer, topic, partitions
        self._receipts: list[Any] = []

    def send(
        self, values: Sequence[bytes], partition: int | None = None, keys: Sequence[bytes] = ()
    ) -> None:
        """Spread over all partitions, unless one is named."""
        for value, key in zip_longest(values, keys):
            spread = self.sent // _RECORDS_PER_PARTITION % self._partitions
            chosen = spread if partition is None else partition
            self._receipts.append(self._producer.send(self._topic, value, key, partition=chosen))
            self.sent += 1
        self._unconfirmed_bytes += sum(map(len, values))
        if self._unconfirmed_bytes > _BYTES_PER_FLUSH:  # the producer's own buffer has no limit
            self.confirm()

    def confirm(self) -> None:
        self._producer.flush()
        if failed := [receipt for receipt in self._receipts if receipt.failed()]:
            cause = failed[0].exception
            raise BrokerError(f"{len(failed):,} records did not reach {self._topic}: {cause}")
        self._receipts, self._unconfirmed_bytes = [], 0


@contextmanager
def publisher(broker: Broker, topics: Topics, name: str) -> Iterator[Publisher]:
    partitions = ensure_topics(broker, topics, [name])[name]
    options = {"batch_size": 256 * 1024, "linger_ms": 2, "allow_auto_create_topics": False}
    with kafka_client(KafkaProducer, broker, **options) as producer:
        sender = Publisher(producer, name, partitions)
        yield sender
        sender.confirm()


def publish_events(sender: Publisher, batches: Iterable[Batch], tally: Tally) -> Iterator[int]:
    """Send records as they are, bad ones too. Yields each batch's count of posts."""
    for batch in batches:
        whole: list[Line] = []
        opened: list[Line] = []
        for line in batch.lines:
            # A page that is too large for Kafka goes as its posts, and so leaves private ones out.
            apart = len(line.value) > _LARGEST_SENT or mastodon.may_hold_private(line.value)
            (opened if apart else whole).append(line)
        split = tally.posts(batch._replace(lines=opened, failure=None))
        count = len(split) + len(tally.posts(batch._replace(lines=whole)))
        sender.send([*(line.value for line in whole if line.value), *map(native.encode, split)])
        if batch.on_delivery:
            sender.confirm()
            batch.on_delivery()
        yield count


@contextmanager
def follow(
    broker: Broker, topics: Topics, name: str, *, from_start: bool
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


def count_partitions(broker: Broker, name: str) -> int:
    with kafka_client(KafkaConsumer, broker, allow_auto_create_topics=False) as consumer:
        if not (partitions := consumer.partitions_for_topic(name)):
            raise BrokerError(f"Kafka has no topic {name} that we may read")
        return len(partitions)


def read_to_end(broker: Broker, name: str, partition: int | None = None) -> Generator[Any]:
    """The records that a topic, or one partition of it, holds now."""
    indices = range(count_partitions(broker, name)) if partition is None else [partition]
    options = {"auto_offset_reset": "earliest", "isolation_level": "read_committed"}
    with kafka_client(KafkaConsumer, broker, fetch_max_wait_ms=_POLL_MS, **options) as consumer:
        consumer.assign([TopicPartition(name, index) for index in indices])
        ends = consumer.end_offsets(list(consumer.assignment()))
        while any(consumer.position(tp) < end for tp, end in ends.items()):
            for tp, records in consumer.poll(timeout_ms=_POLL_MS).items():
                yield from (record for record in records if record.offset < ends[tp])
