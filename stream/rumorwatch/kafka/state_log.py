"""Reading a shard's partition of the state topic."""

import threading
from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import OffsetOutOfRangeError

from rumorwatch.errors import BrokerUnreachableError, DataLostError
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.pipeline.shelves import Store
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import DEFAULT_MEMORY, Broker, Topics
from rumorwatch.storage.disk import temporary_store
from rumorwatch.storage.journal import Journal, StateRecord

_POLL_MS = 100
_FETCH_BYTES = 4 * 2**20


class KafkaStateLog:
    def __init__(self, consumer: Any, tp: TopicPartition, stop: threading.Event) -> None:
        self._consumer, self._tp, self._stop = consumer, tp, stop
        consumer.assign([tp])

    def extent(self) -> tuple[int, int]:
        consumer, tp = self._consumer, self._tp
        return consumer.beginning_offsets([tp])[tp], consumer.end_offsets([tp])[tp]

    def read(self, start: int, end: int) -> Iterator[StateRecord]:
        consumer, tp = self._consumer, self._tp
        consumer.seek(tp, start)
        while start < end:
            if self._stop.is_set():
                raise BrokerUnreachableError(f"we were told to stop reading {tp.topic}")
            try:
                records = consumer.poll(timeout_ms=_POLL_MS).get(tp, ())
            except OffsetOutOfRangeError as error:
                raise BrokerUnreachableError(f"{tp.topic} was trimmed as we read it") from error
            start = consumer.position(tp)
            yield from (
                StateRecord(r.offset, r.timestamp, r.key, r.value)
                for r in records
                if r.offset < end
            )


def catch_up(
    broker: Broker, topics: Topics, shard: int, shards: int, store: Store, stop: threading.Event
) -> Journal:
    """Bring `store` up to date. Setting `stop` ends this as if the broker had gone."""
    options = {"auto_offset_reset": "none", "max_partition_fetch_bytes": _FETCH_BYTES}
    with kafka_client(KafkaConsumer, broker, fetch_max_wait_ms=_POLL_MS, **options) as consumer:
        log = KafkaStateLog(consumer, TopicPartition(topics.state, shard), stop)
        journal = Journal(store, log, topics.state, shards)
        mail = TopicPartition(topics.mail, shard)
        if (end := consumer.end_offsets([mail])[mail]) < journal.mark.mail_offset:
            raise lost_mail(topics, shard, journal.mark.mail_offset, f"ends at {end}")
        return journal


def lost_mail(topics: Topics, shard: int, next_offset: int, extent: str) -> DataLostError:
    return DataLostError(
        f"{topics.state} has read partition {shard} of {topics.mail} up to offset {next_offset}, "
        f"and that partition now {extent}",
        rebuild=True,
    )


def saved_state(broker: Broker, topics: Topics, shard: int, shards: int) -> ShardState:
    """A shard's state as last saved, for a reader outside the workers."""
    store = temporary_store(DEFAULT_MEMORY)
    catch_up(broker, topics, shard, shards, store, threading.Event())
    return ShardState(store)
