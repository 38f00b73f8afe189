"""Counting near-copies among the latest sources, whatever their size.

Each batch is one record, written once and deleted whole, so a lone post costs no read or write of
its own. Owners report a cascade's size only once they have heard that it has a copy.
"""

from collections import deque
from dataclasses import dataclass
from itertools import starmap

import msgspec

from rumorwatch.pipeline.messages import Copied, Grown, Sighted
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules

MOST_SIGHTINGS = 50_000


class _Batch(msgspec.Struct, array_like=True, gc=False):
    seen_at: float
    sighted: Sighted


@dataclass(slots=True)
class _Copies:
    """The sources that share a key, the oldest first."""

    cascade_ids: deque[str]
    posts: int


class Sightings:
    def __init__(self, state: ShardState, rules: Rules) -> None:
        self._state, self._rules = state, rules
        self._shelf = state.shelves.open(b"rn", msgspec.msgpack.Decoder(_Batch).decode)
        self._size_shelf = state.shelves.open(b"rp", msgspec.msgpack.Decoder(int).decode)
        self._sizes = dict(self._size_shelf.after(""))
        self._batches: deque[tuple[str, float]] = deque()
        self._keys: dict[str, tuple[int, ...]] = {}
        self._by_key: dict[int, str | _Copies] = {}
        """Nearly every key has one source."""
        for name, batch in self._shelf.after(""):
            self._batches.append((name, batch.seen_at))
            self._count(batch.sighted)

    def __len__(self) -> int:
        return len(self._keys)

    def hear(self, sighted: Sighted, sent_ms: int) -> list[Copied]:
        """Returns the news for the cascades that these are, or are copies of."""
        if self._rules.min_posts == 1:
            return []
        if not self._keys.keys().isdisjoint(sighted.cascade_ids):  # a repeat, after a crash
            pairs = zip(sighted.cascade_ids, sighted.keys, strict=True)
            new = {cascade_id: keys for cascade_id, keys in pairs if cascade_id not in self._keys}
            sighted = Sighted(list(new), list(new.values()))
        name, now = f"{self._state.next_serial():012x}", self._state.clock.time_of(sent_ms, sent_ms)
        self._shelf[name] = _Batch(now, sighted)
        self._batches.append((name, now))
        news = self._count(sighted)
        self.forget_old()
        return list(starmap(Copied, news.items()))

    def hear_growth(self, grown: Grown) -> list[Copied]:
        cascade_id, news = grown.cascade_id, dict[str, int]()
        more = grown.posts - self._sizes.get(cascade_id, 1)
        if more > 0 and cascade_id in self._keys:
            self._sizes[cascade_id] = self._size_shelf[cascade_id] = grown.posts
            for key in self._keys[cascade_id]:
                if isinstance(group := self._by_key[key], _Copies):
                    self._grow(group, more, news)
        return list(starmap(Copied, news.items()))

    def forget_old(self) -> None:
        batches, by_key = self._batches, self._by_key
        oldest = self._state.clock.now - self._rules.small_retention
        while batches and (len(self._keys) > MOST_SIGHTINGS or batches[0][1] < oldest):
            sighted = self._shelf[name := batches.popleft()[0]].sighted
            del self._shelf[name]
            for cascade_id in sighted.cascade_ids:
                if (size := self._sizes.pop(cascade_id, 1)) > 1:
                    del self._size_shelf[cascade_id]
                for key in self._keys.pop(cascade_id, ()):
                    if isinstance(group := by_key.pop(key), _Copies):
                        group.cascade_ids.popleft()
                        group.posts -= size
                        by_key[key] = group if len(group.cascade_ids) > 1 else group.cascade_ids[0]

    def _count(self, sighted: Sighted) -> dict[str, int]:
        """Returns what to tell each cascade: that it has a copy, or that they have enough posts."""
        by_key, sizes, enough = self._by_key, self._sizes, self._rules.min_posts
        news: dict[str, int] = {}
        self._keys.update(zip(sighted.cascade_ids, sighted.keys, strict=True))
        for cascade_id, keys in zip(sighted.cascade_ids, sighted.keys, strict=True):
            for key in keys:
                if (group := by_key.setdefault(key, cascade_id)) is cascade_id:
                    continue
                if isinstance(group, str):
                    news.setdefault(group, 1)
                    group = by_key[key] = _Copies(deque([group]), sizes.get(group, 1))
                group.cascade_ids.append(cascade_id)
                if group.posts >= enough:
                    news[cascade_id] = enough - 1
                else:
                    news.setdefault(cascade_id, 1)
                self._grow(group, sizes.get(cascade_id, 1), news)
        return news

    def _grow(self, group: _Copies, more: int, news: dict[str, int]) -> None:
        before, enough = group.posts, self._rules.min_posts
        group.posts += more
        if before < enough <= group.posts:
            news.update(dict.fromkeys(group.cascade_ids, enough - 1))
