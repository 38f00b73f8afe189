"""What the topics hold, read from outside. Records that the worker cannot use are left out."""

from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import count
from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.clocks import as_time
from rumorwatch.formats import feedback, native
from rumorwatch.formats.erasure import without_erased
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.kafka.clients import read_to_end
from rumorwatch.settings import Broker, Topics


def events(broker: Broker, topics: Topics) -> Generator[bytes]:
    """The topic is read more than once, each time as far as the first, since a post's delete may
    be anywhere in it."""
    ends: dict[int, int] = {}
    readings = count()

    def read() -> Generator[tuple[int, Post]]:
        first = not next(readings)
        with closing(read_to_end(broker, topics.raw)) as records:
            for record in records:
                if first:
                    ends[record.partition] = record.offset
                if record.offset <= ends.get(record.partition, -1):
                    yield from ((record.timestamp, post) for post in _posts(record))

    with closing(without_erased(read)) as posts:
        for post in posts:
            post.dated = True  # the record's timestamp stood in for its time, and is not in a file
            yield native.encode(post)


def _posts(record: Any) -> Iterable[Post]:
    try:
        return formats.decode(record.value, record.timestamp, record.key)
    except Rejected as rejected:
        return rejected.salvaged
    except Ignored:
        return ()


def fact_checks(broker: Broker, topics: Topics) -> Generator[bytes]:
    """In the order in which they replace one another, each with its time."""
    records = read_to_end(broker, topics.feedback)
    for record in sorted(records, key=lambda r: (r.timestamp, r.partition, r.offset)):
        with suppress(Rejected):
            fields = feedback.parse(record.value)
            feedback.to_check(fields, (0, 0, 0))
            sent = as_time(record.timestamp)
            fields.checked_at = fields.checked_at or (sent.isoformat() if sent else None)
            yield msgspec.json.encode(fields)
