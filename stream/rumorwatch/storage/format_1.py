"""State as formats 1 and 2 stored it, and its migration.

A page has a random key, names the page before it, and holds entries. The newest whole chain is the
state. Later steps are written over the migration's result, so that must be the same each time.
"""

import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import msgspec

from rumornet.cascade.checkpoints import Progress
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.errors import DataLostError
from rumorwatch.pipeline.budget import Ledger
from rumorwatch.pipeline.chores import DropShelf, Inherit
from rumorwatch.pipeline.lifecycle import Stage, Standing
from rumorwatch.pipeline.messages import SourceCopy
from rumorwatch.pipeline.nodes import Node, amended_prefix
from rumorwatch.pipeline.shelves import Shelf, Store
from rumorwatch.pipeline.state import ShardState
from rumorwatch.storage import wire
from rumorwatch.stories.fact_check import FactCheck, Finding

_PARTITION_BYTES = 4  # a record's key starts with its partition
_RECORDS_PER_WRITE = 20_000


class _Page(msgspec.Struct, array_like=True):
    previous: bytes | None
    entries: msgspec.Raw
    shards: int
    next_offset: int | None = None


class _Standing(msgspec.Struct, array_like=True):
    opened: float
    active: float
    progress: Progress
    arrived_ms: int
    waiting: bool
    looked_at: bool
    closed: bool
    revision: int
    decided_revision: int
    flagged: bool
    ever_flagged: bool
    finding: Finding | None = None
    deletion_told: bool = False
    earned: bool = False
    charged: bool = False


class _Entry(msgspec.Struct, array_like=True):
    """A None in an entry means that its subject is gone."""


class _Link(_Entry, tag=0):
    post_id: str
    ancestor_id: str | None


class _Posts(_Entry, tag=1):
    cascade_id: str
    standing: _Standing | None
    start: int
    """How many posts come before these; 0 begins the cascade anew."""
    posts: list[Post]


class _Expired(_Entry, tag=2):
    cascade_id: str
    since: float | None


class _Shard(_Entry, tag=3):
    clock: list[Any]
    """Its first field is the time."""
    revision_base: int = 0
    ledger: Ledger = msgspec.field(default_factory=Ledger)


class _Deleted(_Entry, tag=4):
    post_id: str
    since: float | None


class _Check(_Entry, tag=5):
    check: FactCheck


class _Copy(_Entry, tag=6):
    copy: SourceCopy


_AnyEntry = _Link | _Posts | _Expired | _Shard | _Deleted | _Check | _Copy
_page = msgspec.msgpack.Decoder(_Page)
_entries = msgspec.msgpack.Decoder(list[_AnyEntry])


class _Spooled(NamedTuple):
    previous: bytes | None
    shards: int
    next_offset: int
    written_ms: int
    position: int
    size: int


class OldPages:
    """Their entries wait in a temporary file, since a chain is known only from its end."""

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._pages: dict[bytes, _Spooled] = {}

    def __enter__(self) -> Self:
        self._spool = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def add(self, key: bytes | None, value: bytes | None, written_ms: int) -> None:
        key = (key or b"")[_PARTITION_BYTES:]
        if not value:
            self._pages.pop(key, None)
            return
        page = wire.load(value, _page, self._topic)
        place = (self._spool.tell(), self._spool.write(memoryview(page.entries)))
        self._pages[key] = _Spooled(
            page.previous, page.shards, page.next_offset or 0, written_ms, *place
        )

    def migrate(self, store: Store) -> tuple[int, int] | None:
        """The number of shards and the next mail offset; None if there is no state."""
        if not (chain := self._newest_chain()):
            if any(page.next_offset for page in self._pages.values()):
                raise DataLostError(f"{self._topic} no longer has its oldest pages", rebuild=True)
            return None
        entries = (entry for page in reversed(chain) for entry in self._entries(page))
        old_now = next(entry for entry in entries if isinstance(entry, _Shard)).clock[0]
        migration = _Migration(store, chain[-1].written_ms / 1000 - old_now)
        for page in chain:
            migration.apply(self._entries(page))
        migration.save()
        return chain[-1].shards, chain[-1].next_offset

    def _entries(self, page: _Spooled) -> list[_AnyEntry]:
        self._spool.seek(page.position)
        return _entries.decode(self._spool.read(page.size))

    def _newest_chain(self) -> list[_Spooled]:
        """The whole chain that has read furthest, oldest page first."""
        pages, broken = self._pages, set[bytes]()
        for head in sorted(pages, key=lambda key: pages[key].next_offset, reverse=True):
            keys = list(self._walk_back(head, broken)) if pages[head].next_offset else []
            if keys and pages[keys[-1]].previous is None:
                return [pages[key] for key in reversed(keys)]
            broken.update(keys)
        return []

    def _walk_back(self, key: bytes | None, broken: set[bytes]) -> Iterator[bytes]:
        while key is not None and key in self._pages and key not in broken:
            yield key
            key = self._pages[key].previous


class _Migration:
    """It sets no timer. A shard does that when it finds that the state has no rules."""

    def __init__(self, store: Store, shift: float) -> None:
        """`shift` takes a time from the old clock, which began at 0, to the new."""
        self._store, self._shift = store, shift
        self._state = ShardState(store)
        self._state.head.has_strangers = self._state.head.relating.inheriting = True
        self._state.add_chore(Inherit("", "checks"))
        self._state.add_chore(Inherit("", "copies"))

    def apply(self, entries: list[_AnyEntry]) -> None:
        state = self._state
        for entry in entries:
            match entry:
                case _Link(post_id, ancestor_id):
                    self._node(post_id).above = ancestor_id
                case _Posts():
                    self._apply_posts(entry)
                case _Expired(cascade_id, None):
                    if (node := self._node(cascade_id)).cascade is None:
                        node.standing = None
                case _Expired(cascade_id, float(since)):
                    self._drop_posts(cascade_id, node := self._node(cascade_id))
                    node.standing = Standing("expired", since + self._shift, since + self._shift)
                case _Deleted(post_id, when):
                    self._node(post_id).deleted_at = None if when is None else when + self._shift
                case _Check(check):
                    state.old_checks[check.key] = check
                case _Copy(copy):
                    state.old_copies[copy.cascade_id] = copy
                case _Shard(clock, revision_base, ledger):
                    state.clock.now = clock[0] + self._shift
                    state.head.revision_base, state.head.ledger = revision_base, ledger
        if state.unsaved_records > _RECORDS_PER_WRITE:
            self.save()

    def save(self) -> None:
        self._store.write(self._state.take_changes())
        self._state.release()

    def _node(self, node_id: str) -> Node:
        node = self._state.changed[node_id] = self._state.node(node_id)
        return node

    def _apply_posts(self, entry: _Posts) -> None:
        cascade_id, old, node = entry.cascade_id, entry.standing, self._node(entry.cascade_id)
        if old is None or entry.start == 0:
            self._drop_posts(cascade_id, node)
        if old is None:
            return
        if node.cascade is None:
            node.cascade = Cascade()
            self._state.head.cascades += 1
        for post in entry.posts:
            self._state.add_post(node.cascade, post)
        fields = msgspec.structs.asdict(old)
        waiting, looked_at, closed = (fields.pop(f) for f in ("waiting", "looked_at", "closed"))
        stage: Stage = "watched" if looked_at else "small"  # its first review will see it grow
        fields |= {"opened": old.opened + self._shift, "active": old.active + self._shift}
        node.standing = Standing("waiting" if waiting else "closed" if closed else stage, **fields)
        if old.revision:
            self._state.strangers[cascade_id] = True

    def _drop_posts(self, cascade_id: str, node: Node) -> None:
        if node.cascade is None:
            return
        if isinstance(posts := node.cascade.posts, Shelf):
            for prefix in (posts.prefix, amended_prefix(posts.prefix)):
                self._state.add_chore(DropShelf("", prefix))
        node.cascade = node.standing = None
        self._state.head.cascades -= 1
        del self._state.strangers[cascade_id]
