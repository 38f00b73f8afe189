"""All that a shard must remember: records in a store, and in memory those in recent use.

| A key starts with | and holds                                                  |
|-------------------|------------------------------------------------------------|
| a                 | an account's hash and one of its posts' ids                |
| c                 | a chore                                                    |
| e                 | the amendment that stands for a post of a large cascade    |
| f, o              | format 1's checks and copies, until they are inherited     |
| h                 | the head: the clock, the budget and counters               |
| n                 | the node of an id                                          |
| p                 | a post of a large cascade                                  |
| r                 | what the relater keeps: see `relate/__init__.py`           |
| t                 | a run of timers                                            |
| w                 | a cascade that only format 1 has scored                    |
"""

from collections import deque
from collections.abc import Iterator, Mapping

import msgspec

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import AMENDMENTS, Post
from rumorwatch.pipeline.arrival_clock import ArrivalClock, Timekeeper
from rumorwatch.pipeline.budget import Ledger
from rumorwatch.pipeline.chores import Chore
from rumorwatch.pipeline.messages import SourceCopy
from rumorwatch.pipeline.nodes import POSTS_IN_NODE, Node, dump_node, load_node, shelve
from rumorwatch.pipeline.relate.agenda import Agenda
from rumorwatch.pipeline.shelves import RECORD_BYTES, Changes, Shelves, Store, encode
from rumorwatch.pipeline.timers import Timers
from rumorwatch.stories.fact_check import FactCheck

_HEAD, _NODE, _CHORE = b"h", b"n", b"c"


class Head(msgspec.Struct, array_like=True):
    """Stored by position: add fields at the end, with a default."""

    clock: ArrivalClock = msgspec.field(default_factory=ArrivalClock)
    timekeeper: Timekeeper = msgspec.field(default_factory=Timekeeper)
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    revision_base: int = 0
    serial: int = 0
    """The last number given to a timer, a shelf or a chore."""
    cascades: int = 0
    armed_under: tuple[float, ...] = ()
    """The rules that the timers were set by."""
    has_deleted_accounts: bool = False
    timers_allowed: int = 0
    """How many more may ring before the next pack of mail."""
    relating: Agenda = msgspec.field(default_factory=Agenda)
    has_strangers: bool = False


_decode_head = msgspec.msgpack.Decoder(Head).decode
_decode_chore = msgspec.msgpack.Decoder(Chore).decode
_decode_check = msgspec.msgpack.Decoder(FactCheck).decode
_decode_copy = msgspec.msgpack.Decoder(SourceCopy).decode


class ShardState:
    """Whoever changes a node puts it in `changed`."""

    def __init__(self, store: Store) -> None:
        self.shelves = Shelves(store)
        self.head = _decode_head(stored) if (stored := store.get(_HEAD)) else Head()
        self.clock = self.head.clock
        self.timers = Timers(self.shelves)
        self.old_checks = self.shelves.open(b"f", _decode_check)
        self.old_copies = self.shelves.open(b"o", _decode_copy)
        self.strangers = self.shelves.open(b"w", msgspec.msgpack.Decoder(bool).decode)
        """Cascades that were scored before there was a relater, which has yet to meet them."""
        self.chores: deque[tuple[bytes, Chore]] = deque(
            (key, _decode_chore(chore)) for key, chore in store.scan(_CHORE)
        )
        self.changed: dict[str, Node] = {}
        self.cascades: Mapping[str, Cascade] = _Cascades(self)
        self._nodes: dict[str, Node] = {}
        self._saved_chores = [key for key, _ in self.chores]
        self._held_bytes = 0

    def node(self, node_id: str) -> Node:
        """An empty one for an id that is unknown."""
        node = self._nodes.get(node_id)
        if node is None:
            if (stored := self.shelves.store.get(_NODE + node_id.encode())) is None:
                node = Node()
            else:
                node = load_node(stored, self.shelves)
                self._held_bytes += len(stored)
            self._nodes[node_id] = node
        return node

    def saved_ids(self, after: str = "") -> Iterator[str]:
        found = self.shelves.store.scan(_NODE, _NODE + after.encode())
        return (key[1:].decode() for key, _ in found)

    def add_post(self, cascade: Cascade, post: Post) -> bool:
        if not cascade.add(post):
            return False
        posts = cascade.posts
        if len(posts) > POSTS_IN_NODE if type(posts) is dict else post.kind in AMENDMENTS:
            shelve(cascade, self.shelves, self.next_serial())
        return True

    def add_chore(self, chore: Chore) -> None:
        self.chores.append((_CHORE + self.next_serial().to_bytes(6), chore))

    def next_serial(self) -> int:
        self.head.serial += 1
        return self.head.serial

    @property
    def delay(self) -> float:
        """By how many seconds the timers trail the present."""
        reached = min(self.clock.now, self.timers.next_due())
        return max(self.clock.tick.present - reached, 0) if self.clock.now else 0.0

    @property
    def unsaved_records(self) -> int:
        return len(self.changed) + self.shelves.unsaved

    @property
    def memory_bytes(self) -> int:
        """An estimate, which errs on the high side, of what `release` would free."""
        return self._held_bytes + self.shelves.read_bytes + 2 * RECORD_BYTES * len(self._nodes)

    def take_changes(self) -> Changes:
        """What changed since the last call. Write it to the store before the state moves on."""
        changed = self.changed
        changes: Changes = {_NODE + key.encode(): dump_node(node) for key, node in changed.items()}
        self._held_bytes += RECORD_BYTES * self.shelves.unsaved
        self.shelves.take_changes(changes)
        self.timers.take_changes(changes, changed)
        changed.clear()
        changes.update(dict.fromkeys(self._saved_chores))
        changes.update((key, encode(chore)) for key, chore in self.chores)
        self._saved_chores = [key for key, _ in self.chores]
        changes[_HEAD] = encode(self.head)
        self._held_bytes += sum(map(len, filter(None, changes.values())))
        return changes

    def release(self) -> None:
        """Let go of every node. All must have been saved."""
        self._nodes = {}
        self._held_bytes = self.shelves.read_bytes = 0


class _Cascades(Mapping[str, Cascade]):
    """For reading. What it has to load is not kept."""

    def __init__(self, state: ShardState) -> None:
        self._state = state

    def __getitem__(self, cascade_id: str) -> Cascade:
        shelves, node = self._state.shelves, self._state._nodes.get(cascade_id)
        if node is None and (stored := shelves.store.get(_NODE + cascade_id.encode())):
            node = load_node(stored, shelves)
        if node is None or node.cascade is None:
            raise KeyError(cascade_id)
        return node.cascade

    def __iter__(self) -> Iterator[str]:
        held = self._state._nodes
        yield from [key for key, node in held.items() if node.cascade is not None]
        yield from (key for key in self._state.saved_ids() if key not in held and key in self)

    def __len__(self) -> int:
        return self._state.head.cascades
