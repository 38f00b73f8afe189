"""A shard's state as pages of a key-value table.

A table writes a whole value on every change, and reads records back one at a time. So a value is
neither a cascade nor a post, but a page: all that one step changed. Each page names the one before
it, back to a snapshot. The last page of a step names the next mail offset, which commits the step.
When the chain has grown to twice its snapshot, a new snapshot replaces it, so bytes stay linear.

Pages never change and have random keys, and each owner of a shard begins with its own snapshot.
So a worker that writes after losing its partition cannot damage the next owner's chain.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from uuid import uuid4

import msgspec

from rumorwatch.errors import StateError
from rumorwatch.pipeline.state import Entry, ShardState
from rumorwatch.storage import wire

PREFIX_BYTES = 4  # in the topic, a page's key starts with its partition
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
                f"{topic} was written for {other.pop()} partitions and now has {shards}. To change "
                "their number, run `rumorwatch resume --rebuild --partitions N`"
            )
        self._chain = [pages[key] for key in _newest_chain(pages)]
        self.next_offset = (self._chain[-1].next_offset or 0) if self._chain else 0
        self.furthest = max((page.next_offset or 0 for page in pages.values()), default=0)
        """Past `next_offset` if a chain that we have only part of has read further."""
        self._shards = shards
        self._keys = set(stored)
        self._head: bytes | None = None
        self._bytes = self._snapshot_bytes = 0

    def restore(self) -> ShardState:
        chain, self._chain = self._chain, []
        return ShardState(entry for page in chain for entry in _entries.decode(page.entries))

    def start_anew(self) -> None:
        """Make the next step a snapshot, which leaves out all that has been erased."""
        self._head = None

    def absorb(self, found: "Journal") -> None:
        """Replace the pages that another worker has written, which may have deleted ours."""
        if foreign := found._keys - self._keys:
            self._keys |= foreign
            self.start_anew()

    def record(self, state: ShardState, next_offset: int) -> Step:
        """The pages that bring the table up to `state`."""
        if self._bytes > 2 * self._snapshot_bytes + _SMALLEST_CHAIN_BYTES:
            self.start_anew()
        obsolete: list[bytes] = []
        if snapshot := self._head is None:
            obsolete, self._keys, self._bytes = list(self._keys), set(), 0
        bodies = wire.packs(state.take_changes(everything=snapshot))
        pages: dict[bytes, bytes] = {}
        last = next(bodies)
        for body in bodies:
            pages.update([self._append(last, None)])
            last = body
        commit = dict([self._append(last, next_offset)])
        self.next_offset = next_offset
        if snapshot:
            self._snapshot_bytes = self._bytes
        return Step(pages, commit, obsolete)

    def _append(self, entries: msgspec.Raw, next_offset: int | None) -> tuple[bytes, bytes]:
        value = wire.dump(Page(self._head, entries, self._shards, next_offset))
        self._head = uuid4().bytes
        self._keys.add(self._head)
        self._bytes += len(value) + _PAGE_OVERHEAD_BYTES
        return self._head, value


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
