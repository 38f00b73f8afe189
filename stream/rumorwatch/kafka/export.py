"""What the topics hold, read from outside. Records that the worker cannot use are left out."""

import logging
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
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
from rumorwatch.kafka.framing import Unframer
from rumorwatch.settings import Broker, Registry, Topics

log = logging.getLogger(__name__)


class _Rejects:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first: dict[str, str] = {}

    def add(self, rejected: Rejected) -> None:
        self._counts[rejected.reason] += 1
        self._first.setdefault(rejected.reason, str(rejected))

    def report(self) -> None:
        for reason, number in self._counts.items():
            first = self._first[reason]
            log.warning("Left out %s as %s; the first: %r", f"{number:,}", reason, first)


def events(broker: Broker, topics: Topics, registry: Registry) -> Generator[bytes]:
    """The topic is read more than once, each time as far as the first, since a post's delete may
    be anywhere in it."""
    ends: dict[int, int] = {}
    readings = count()
    unframer = Unframer(registry) if registry.url else None

    def read() -> Generator[tuple[int, Post]]:
        first, rejects = not next(readings), _Rejects()
        with closing(read_to_end(broker, topics.raw)) as records:
            for record in records:
                if first:
                    ends[record.partition] = record.offset
                if record.offset <= ends.get(record.partition, -1):
                    for post in _posts(record, unframer, rejects):
                        yield record.timestamp, post
        if first:
            rejects.report()

    with closing(without_erased(read)) as posts:
        for post in posts:
            post.dated = True  # the record's timestamp stood in for its time, and is not in a file
            yield native.encode(post)


def _posts(record: Any, unframer: Unframer | None, rejects: _Rejects) -> Iterable[Post]:
    try:
        value, key = _as_json(record, unframer)
        return formats.decode(value, record.timestamp, key)
    except Rejected as rejected:
        rejects.add(rejected)
        return rejected.salvaged
    except Ignored:
        return ()


def fact_checks(broker: Broker, topics: Topics, registry: Registry) -> Generator[bytes]:
    """In the order in which they replace one another, each with its time."""
    unframer, rejects = Unframer(registry) if registry.url else None, _Rejects()
    records = read_to_end(broker, topics.feedback)
    for record in sorted(records, key=lambda r: (r.timestamp, r.partition, r.offset)):
        try:
            fields = feedback.parse(_as_json(record, unframer)[0])
            feedback.to_check(fields, (0, 0, 0))
        except Rejected as rejected:
            rejects.add(rejected)
            continue
        sent = as_time(record.timestamp)
        fields.checked_at = fields.checked_at or (sent.isoformat() if sent else None)
        yield msgspec.json.encode(fields)
    rejects.report()


def _as_json(record: Any, unframer: Unframer | None) -> tuple[bytes | None, bytes | None]:
    return unframer.as_json(record.value, record.key) if unframer else (record.value, record.key)
