"""What the topics hold, read from outside. Records that the worker cannot use are left out."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from rumorwatch import formats
from rumorwatch.formats import feedback, native
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.kafka.clients import read_to_end
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Broker, Topics
from rumorwatch.storage.journal import PREFIX_BYTES, Journal


def events(broker: Broker, topics: Topics) -> Iterator[bytes]:
    for record in read_to_end(broker, topics.raw):
        try:
            yield from map(
                native.encode, formats.decode(record.value, record.timestamp, record.key)
            )
        except Rejected as rejected:
            yield from map(native.encode, rejected.salvaged)
        except Ignored:
            continue


def fact_checks(broker: Broker, topics: Topics) -> Iterator[bytes]:
    """In the order in which they replace one another."""
    records = read_to_end(broker, topics.feedback)
    for record in sorted(records, key=lambda r: (r.timestamp, r.partition, r.offset)):
        with suppress(Rejected):
            fields = feedback.parse(record.value)
            feedback.to_check(fields, (0, 0, 0))
            yield msgspec.json.encode(fields)


def shard_state(broker: Broker, topics: Topics, shard: int, shards: int) -> ShardState:
    return Journal(stored_pages(broker, topics, shard), topics.state, shards).restore()


def stored_pages(broker: Broker, topics: Topics, shard: int) -> dict[bytes, bytes]:
    pages: dict[bytes, bytes] = {}
    for record in read_to_end(broker, topics.state, shard):
        if record.value:
            pages[record.key[PREFIX_BYTES:]] = record.value
        else:
            pages.pop(record.key[PREFIX_BYTES:], None)
    return pages
