"""Sending records, and knowing that the broker has them."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import faust

from rumorwatch.pipeline.messages import Message
from rumorwatch.storage import wire


class Record(NamedTuple):
    topic: str
    value: bytes | None
    key: bytes | None = None
    partition: int | None = None


async def deliver(app: faust.App, records: Iterable[Record]) -> list[int]:
    """Returns the records' offsets when all are acknowledged; raises if one is not."""
    receipts = [
        await app.producer.send(topic, key, value, partition, None, None)
        for topic, value, key, partition in records
    ]
    return [receipt.offset for receipt in await asyncio.gather(*receipts)]


def mail_records(topic: str, mail: Iterable[Iterable[Message]]) -> Iterator[Record]:
    for shard, messages in enumerate(mail):
        for pack in wire.packs(messages):
            yield Record(topic, wire.dump(pack), partition=shard)
