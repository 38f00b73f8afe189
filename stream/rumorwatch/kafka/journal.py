"""A shard's state as pages of a key-value table.

A table writes a whole value on every change, and reads records back one at a time. So a value is
neither a cascade nor a post, but a page: all that one step changed. Each page names the one before
it, back to a snapshot. The last page of a step names the next mail offset, which commits the step.
When the chain has grown to twice its snapshot, a new snapshot replaces it, so bytes stay linear.

Pages never change and have random keys. A worker that writes after losing its partition makes a
second chain, and cannot damage the first.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from uuid import uuid4

import msgspec

from rumorwatch.errors import StateError
from rumorwatch.kafka import wire
from rumorwatch.pipeline.state import Entry, ShardState

_PAGE_OVERHEAD_BYTES = 4096  # a page costs about this much to recover, however little it holds
_SMALLEST_CHAIN_BYTES = 4 * 2**20


class Page(msgspec.Struct, array_like=True):
    previous: bytes | None
    entries: msgspec.Raw
    shards: int
    next_offset: int | None = None


_page = msgspec.msgpack.Decoder(Page)
_entries = msgspec.msgpack.Decoder(list[Entry])


@dataclass(frozen=True)
class Step:
    """Write `pages`, then `commit`, then delete `obsolete`, each after the last is delivered."""

    pages: dict[bytes, bytes]
    commit: dict[bytes, bytes]
    obsolete: list[bytes]


class Journal:
    def __init__(self, stored: Mapping[bytes, bytes], topic: str, shards: int) -> None:
        pages = {key: wire.load(value, _page, topic) for key, value in stored.items()}
        if other := {page.shards for page in pages.values()} - {shards}:
            raise StateError(
                f"{topic} was written for {other.pop()} partitions and now has {shards}. "
                "Internal topics cannot be repartitioned: start anew with another --app-id"
            )
        keys = _newest_chain(pages)
        self.head = keys[-1] if keys else None
        self.next_offset = (pages[keys[-1]].next_offset or 0) if keys else 0
        self._shards = shards
        self._chain = [pages[key] for key in keys]
        self._keys = list(stored)
        self._bytes = sum(map(_cost, stored.values()))
        self._snapshot_bytes = 0
        for key in keys:
            self._snapshot_bytes += _cost(stored[key])
            if pages[key].next_offset is not None:
                break

    def restore(self) -> ShardState:
        chain, self._chain = self._chain, []
        return ShardState(entry for page in chain for entry in _entries.decode(page.entries))

    def record(self, state: ShardState, next_offset: int) -> Step:
        """The pages that bring the table up to `state`."""
        outgrown = self._bytes > 2 * self._snapshot_bytes + _SMALLEST_CHAIN_BYTES
        snapshot = outgrown or self.head is None
        obsolete: list[bytes] = []
        if snapshot:
            obsolete, self._keys, self.head, self._bytes = self._keys, [], None, 0
        *bodies, last = wire.packs(state.take_changes(everything=snapshot))
        pages = dict(self._append(body, None) for body in bodies)
        commit = dict([self._append(last, next_offset)])
        self.next_offset = next_offset
        if snapshot:
            self._snapshot_bytes = self._bytes
        return Step(pages, commit, obsolete)

    def _append(self, entries: msgspec.Raw, next_offset: int | None) -> tuple[bytes, bytes]:
        value = wire.dump(Page(self.head, entries, self._shards, next_offset))
        self.head = uuid4().bytes
        self._keys.append(self.head)
        self._bytes += _cost(value)
        return self.head, value


def _cost(page: bytes) -> int:
    return len(page) + _PAGE_OVERHEAD_BYTES


def _newest_chain(pages: Mapping[bytes, Page]) -> list[bytes]:
    """The keys of the whole chain that has read furthest, oldest first."""
    commits = {key: page.next_offset for key, page in pages.items() if page.next_offset}
    broken: set[bytes] = set()
    for head in sorted(commits, key=commits.__getitem__, reverse=True):
        keys = list(_walk_back(pages, head, broken))
        if keys and pages[keys[-1]].previous is None:
            return keys[::-1]
        broken.update(keys)
    return []


def _walk_back(
    pages: Mapping[bytes, Page], key: bytes | None, broken: set[bytes]
) -> Iterator[bytes]:
    while key is not None and key in pages and key not in broken:
        yield key
        key = pages[key].previous
