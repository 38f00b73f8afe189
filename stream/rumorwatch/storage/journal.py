"""A shard's partition of the state topic: a log of the writes to its store.

A step is all that changed since the last, in pages, and ends with a mark that names the next mail
offset. It counts only if its pages lie at the very offsets that its writer expected. So of two
workers that both think they own the shard, the first to write wins, and the other finds out.

A sweep copies the whole store into the log, a slice with each step. Each write is a whole value,
so the log before a finished sweep is not needed, and trimming it erases what was deleted.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from rumorwatch.errors import DataLostError, StateError
from rumorwatch.pipeline.shelves import Changes, Store
from rumorwatch.storage import wire
from rumorwatch.storage.format_1 import OldPages

# These sort before every key of the state, so a sweep passes them by.
_READ_FROM, _MARK = b" ", b"!"
_FIRST_FORMAT = 3


class StateRecord(NamedTuple):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


class StateLog(Protocol):
    def extent(self) -> tuple[int, int]:
        """Its first offset, and the one after its last."""

    def read(self, start: int, end: int) -> Iterator[StateRecord]: ...


class Mark(msgspec.Struct, array_like=True, frozen=True):
    """Where a step leaves things. Stored by position: add fields at the end, with a default."""

    shards: int
    mail_offset: int = 0
    step: bytes = b""
    end: int = 0
    """The offset after the step's last page."""
    base: int = 0
    """The log from this offset on holds the whole state."""
    sweep_began_ms: int | None = None
    sweep_start: int = 0
    swept_through: bytes | None = None
    """The last key that has been copied. None between sweeps."""


class Page(msgspec.Struct, array_like=True):
    step: bytes
    first_offset: int
    number: int
    changes: msgspec.Raw
    mark: Mark | None = None


@dataclass(frozen=True)
class Step:
    pages: list[bytes]
    first_offset: int
    changes: Changes
    mark: Mark


_page = msgspec.msgpack.Decoder(Page)
_changes = msgspec.msgpack.Decoder(list[tuple[bytes, bytes | None]])
_mark = msgspec.msgpack.Decoder(Mark)


def stored_mark(store: Store) -> Mark | None:
    """None too if another release wrote the store, which is then read anew."""
    stored = store.get(_MARK)
    return _mark.decode(stored[1:]) if stored and stored[0] == wire.FORMAT_VERSION else None


class Journal:
    def __init__(self, store: Store, log: StateLog, topic: str, shards: int) -> None:
        """Brings the store up to the log's end, reading no more of it than the store lacks."""
        self._store, self._topic = store, topic
        self.mark = Mark(shards)
        start, self._end = log.extent()
        records = self._after_the_stores_step(log, start)
        if records is None:
            store.clear()
            if start:
                store.write({_READ_FROM: start.to_bytes(8)})
            records = self._from_the_start(log, start)
        self._apply(records)
        if self.mark.step and int.from_bytes(store.get(_READ_FROM) or b"") > self.mark.base:
            store.clear()
            raise DataLostError(f"{topic} no longer has its oldest pages", rebuild=True)
        if self.mark.shards != shards:
            raise StateError(
                f"{topic} was written for {self.mark.shards} partitions and now has {shards}. To "
                "change their number, run `rumorwatch resume --rebuild --partitions N`"
            )

    def next_step(
        self,
        changes: Changes,
        mail_offset: int,
        now_ms: int,
        sweep_every_s: float,
        sweep_bytes: int,
    ) -> Step:
        mark = replace(self.mark, mail_offset=mail_offset, step=secrets.token_bytes(8))
        began_ms = mark.sweep_began_ms
        if mark.swept_through is None and (
            began_ms is None or abs(now_ms - began_ms) >= sweep_every_s * 1000
        ):
            mark = replace(mark, sweep_began_ms=now_ms, sweep_start=self._end, swept_through=_MARK)
        copies: Changes = {}
        if mark.swept_through is not None:
            # As much again as the step itself, so that growth cannot outrun it.
            room = sweep_bytes + sum(map(len, filter(None, changes.values())))
            if (last := self._copy(mark.swept_through, room, copies)) is None:
                mark = replace(mark, base=mark.sweep_start)
            mark = replace(mark, swept_through=last)
        bodies = list(wire.packs((copies | changes).items()))
        mark = replace(mark, end=self._end + len(bodies))
        pages = [Page(mark.step, self._end, number, body) for number, body in enumerate(bodies)]
        pages[-1].mark = mark
        return Step(list(map(wire.dump, pages)), self._end, changes, mark)

    def commit(self, step: Step, offsets: list[int]) -> bool:
        """`offsets` is where Kafka put its pages. False if another worker has written there."""
        if offsets != list(range(step.first_offset, step.mark.end)):
            return False
        self._write(step.changes, step.mark)
        self._end = step.mark.end
        return True

    def _copy(self, after: bytes, room: int, copies: Changes) -> bytes | None:
        for key, value in self._store.scan(b"", after):
            copies[key] = value
            if (room := room - len(key) - len(value)) < 0:
                return key
        return None

    def _after_the_stores_step(self, log: StateLog, start: int) -> Iterator[StateRecord] | None:
        """None unless the log still has the step at which the store stands."""
        mark = stored_mark(self._store)
        if mark is None or not start < mark.end <= self._end:
            return None
        records = log.read(mark.end - 1, self._end)
        page = self._page(next(records, None))
        if page is None or page.mark != mark:
            return None
        self.mark = mark
        return records

    def _from_the_start(self, log: StateLog, start: int) -> Iterator[StateRecord]:
        """Pages of the older formats, if it starts with any, are the base until the first sweep."""
        records = log.read(start, self._end)
        with OldPages(self._topic) as old:
            for record in records:
                if self._page(record):
                    records = chain([record], records)
                    break
                old.add(record.key, record.value, record.timestamp)
            if found := old.migrate(self._store):
                self.mark = Mark(*found, base=start)
        return records

    def _apply(self, records: Iterator[StateRecord]) -> None:
        step, pages = b"", 0
        changes: Changes = {}
        for record in records:
            page = self._page(record)
            if page is None or record.offset != page.first_offset + page.number:
                continue
            if page.step != step:
                step, pages, changes = page.step, 0, {}
            pages += 1
            changes.update(_changes.decode(page.changes))
            if page.mark and pages == page.number + 1:
                self._write(changes, page.mark)

    def _page(self, record: StateRecord | None) -> Page | None:
        if record is None or not record.value or 0 < record.value[0] < _FIRST_FORMAT:
            return None
        return wire.load(record.value, _page, self._topic)

    def _write(self, changes: Changes, mark: Mark) -> None:
        changes[_MARK] = wire.dump(mark)
        self._store.write(changes)
        self.mark = mark
