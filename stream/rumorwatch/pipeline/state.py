"""All that a shard must remember, and the entries that rebuild it.

Entries are stored by tag and position: keep the tags, and add fields at the end, with a default.
"""

import math
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import starmap

import msgspec

from rumornet.cascade.checkpoints import Progress
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.pipeline.arrival_clock import ArrivalClock
from rumorwatch.pipeline.budget import Ledger
from rumorwatch.pipeline.messages import SourceCopy
from rumorwatch.stories.fact_check import FactCheck, Finding

_POSTS_PER_ENTRY = 32  # so that an entry of the longest posts fits in one record


class Standing(msgspec.Struct, array_like=True, gc=False):
    """What has happened to a cascade, apart from its posts."""

    opened: float
    active: float
    progress: Progress = Progress()
    arrived_ms: int = 0
    waiting: bool = True
    """Its posts are only parked: the post that they hang from may belong to another cascade."""
    looked_at: bool = False
    closed: bool = False
    revision: int = 0
    decided_revision: int = 0
    flagged: bool = False
    ever_flagged: bool = False
    finding: Finding | None = None
    """The fact-check behind its latest alert."""
    deletion_told: bool = False
    earned: bool = False
    """It has added its share to the false-alarm budget."""
    charged: bool = False
    """Its flag was taken from that budget, and no check has confirmed it."""


class Watched(Cascade):
    __slots__ = ("armed_for", "saved_posts", "standing")

    def __init__(self, standing: Standing) -> None:
        super().__init__()
        self.standing = standing
        self.saved_posts = 0
        self.armed_for = math.inf


class _Entry(msgspec.Struct, array_like=True, gc=False):
    """A None in an entry means that its subject is gone."""


class LinkEntry(_Entry, tag=0):
    post_id: str
    ancestor_id: str | None
    pending: bool


class CascadeEntry(_Entry, tag=1):
    cascade_id: str
    standing: Standing | None
    start: int
    """How many posts come before these; 0 begins the cascade anew."""
    posts: list[Post]


class ExpiredEntry(_Entry, tag=2):
    cascade_id: str
    since: float | None


class ShardEntry(_Entry, tag=3):
    clock: ArrivalClock
    revision_base: int = 0
    ledger: Ledger = msgspec.field(default_factory=Ledger)


class DeletedEntry(_Entry, tag=4):
    post_id: str
    since: float | None


class CheckEntry(_Entry, tag=5):
    check: FactCheck


class SourceCopyEntry(_Entry, tag=6):
    copy: SourceCopy


Entry = (
    LinkEntry
    | CascadeEntry
    | ExpiredEntry
    | ShardEntry
    | DeletedEntry
    | CheckEntry
    | SourceCopyEntry
)


class Remembered(OrderedDict[str, float]):
    """Ids, each with the arrival time at which it was noted, oldest first."""

    def __init__(self) -> None:
        super().__init__()
        self.changed: list[str] = []

    def note(self, key: str, since: float | None) -> None:
        self.pop(key, None)
        if since is not None:
            self[key] = since
        self.changed.append(key)

    def drop_before(self, horizon: float) -> None:
        while self and next(iter(self.values())) < horizon:
            self.changed.append(self.popitem(last=False)[0])

    def take_changes(self, everything: bool) -> Iterator[tuple[str, float | None]]:
        changed, self.changed = self.changed, []
        return ((key, self.get(key)) for key in (self if everything else changed))


class ShardState:
    """Whoever changes an item names it in the matching `changed_` collection."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.clock = ArrivalClock()
        self.links: dict[str, str] = {}
        """For each response that has arrived: its cascade or, while pending, its ancestor."""
        self.pending: set[str] = set()
        self.cascades: dict[str, Watched] = {}
        self.expired = Remembered()
        """Cascades that had alerts and are past retention."""
        self.deleted = Remembered()
        self.checks: dict[str, FactCheck] = {}
        self.source_copies: dict[str, SourceCopy] = {}
        self.revision_base = 0
        self.ledger = Ledger()
        self.changed_links: set[str] = set()
        self.changed_cascades: set[str] = set()
        self.changed_checks: set[str] = set()
        self.changed_source_copies: set[str] = set()
        for entry in entries:
            self._apply(entry)
        self.expired.changed, self.deleted.changed = [], []

    def take_changes(self, *, everything: bool = False) -> Iterator[Entry]:
        """What changed since the last call. Encode the entries before the state moves on."""
        links, self.changed_links = self.changed_links, set()
        cascades, self.changed_cascades = self.changed_cascades, set()
        checks, self.changed_checks = self.changed_checks, set()
        source_copies, self.changed_source_copies = self.changed_source_copies, set()
        yield ShardEntry(self.clock, self.revision_base, self.ledger)
        yield from starmap(ExpiredEntry, self.expired.take_changes(everything))
        yield from starmap(DeletedEntry, self.deleted.take_changes(everything))
        for key in self.checks if everything else checks:
            yield CheckEntry(self.checks[key])
        for cascade_id in self.source_copies if everything else source_copies:
            yield SourceCopyEntry(self.source_copies[cascade_id])
        for post_id in self.links if everything else links:
            yield LinkEntry(post_id, self.links.get(post_id), post_id in self.pending)
        for cascade_id in self.cascades if everything else cascades:
            yield from self._cascade_entries(cascade_id, everything)

    def _cascade_entries(self, cascade_id: str, everything: bool) -> Iterator[CascadeEntry]:
        cascade = self.cascades.get(cascade_id)
        if cascade is None:
            yield CascadeEntry(cascade_id, None, 0, [])
            return
        start = 0 if everything else cascade.saved_posts
        posts = cascade.added_since(start)
        cascade.saved_posts = len(cascade.posts)
        for at in range(0, max(len(posts), 1), _POSTS_PER_ENTRY):
            part = posts[at : at + _POSTS_PER_ENTRY]
            yield CascadeEntry(cascade_id, cascade.standing, start + at, part)

    def _apply(self, entry: Entry) -> None:
        match entry:
            case LinkEntry(post_id, ancestor_id, pending):
                if ancestor_id is None:
                    self.links.pop(post_id, None)
                else:
                    self.links[post_id] = ancestor_id
                (self.pending.add if pending else self.pending.discard)(post_id)
            case CascadeEntry(cascade_id, standing, start, posts):
                if standing is None:
                    self.cascades.pop(cascade_id, None)
                    return
                if start == 0:
                    self.cascades[cascade_id] = Watched(standing)
                cascade = self.cascades[cascade_id]
                cascade.standing = standing
                for post in posts:
                    cascade.add(post)
                cascade.saved_posts = len(cascade.posts)
            case ExpiredEntry(cascade_id, since):
                self.expired.note(cascade_id, since)
            case DeletedEntry(post_id, since):
                self.deleted.note(post_id, since)
            case CheckEntry(check):
                self.checks[check.key] = check
            case SourceCopyEntry(copy):
                self.source_copies[copy.cascade_id] = copy
            case ShardEntry(clock, revision_base, ledger):
                self.clock, self.revision_base, self.ledger = clock, revision_base, ledger
