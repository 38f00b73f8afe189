"""Counting near-copies among the latest sources, whatever their size.

Each batch is one record, written once and deleted whole, so a lone post costs no read or write of
its own.
"""

from collections import deque
from collections.abc import Iterator

import msgspec

from rumorwatch.pipeline.messages import Copied, Sighted
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules

MOST_SIGHTINGS = 50_000
_MOST_RETOLD = 32  # or a high --min-posts would make the mail grow with the square of the copies


class _Batch(msgspec.Struct, array_like=True, gc=False):
    seen_at: float
    sighted: Sighted


class Sightings:
    def __init__(self, state: ShardState, rules: Rules) -> None:
        self._state, self._rules = state, rules
        self._shelf = state.shelves.open(b"rn", msgspec.msgpack.Decoder(_Batch).decode)
        self._batches: deque[tuple[str, float]] = deque()
        self._ids: set[str] = set()
        self._by_key: dict[int, str | deque[str]] = {}
        """Nearly every key has one source."""
        for name, batch in self._shelf.after(""):
            self._batches.append((name, batch.seen_at))
            for _ in self._count(batch.sighted):
                pass

    def __len__(self) -> int:
        return len(self._ids)

    def hear(self, sighted: Sighted, sent_ms: int) -> list[Copied]:
        """Returns the news for the cascades that these are, or are copies of."""
        if self._rules.min_posts == 1:
            return []
        if not self._ids.isdisjoint(sighted.cascade_ids):  # a repeat, after a crash
            pairs = zip(sighted.cascade_ids, sighted.keys, strict=True)
            new = {cascade_id: keys for cascade_id, keys in pairs if cascade_id not in self._ids}
            sighted = Sighted(list(new), list(new.values()))
        name, now = f"{self._state.next_serial():012x}", self._state.clock.time_of(sent_ms, sent_ms)
        self._shelf[name] = _Batch(now, sighted)
        self._batches.append((name, now))
        copies: dict[str, int] = {}
        for cascade_id, count in self._count(sighted):
            copies[cascade_id] = max(count, copies.get(cascade_id, 0))
        self.forget_old()
        return [Copied(cascade_id, count) for cascade_id, count in copies.items()]

    def forget_old(self) -> None:
        batches, by_key = self._batches, self._by_key
        oldest = self._state.clock.now - self._rules.small_retention
        while batches and (len(self._ids) > MOST_SIGHTINGS or batches[0][1] < oldest):
            sighted = self._shelf[name := batches.popleft()[0]].sighted
            del self._shelf[name]
            self._ids.difference_update(sighted.cascade_ids)
            for keys in sighted.keys:
                for key in keys:
                    if isinstance(group := by_key.pop(key), deque) and len(group) > 1:
                        group.popleft()
                        by_key[key] = group

    def _count(self, sighted: Sighted) -> Iterator[tuple[str, int]]:
        """Yields each cascade whose count of copies has risen, and that count."""
        by_key, enough = self._by_key, self._rules.min_posts
        self._ids.update(sighted.cascade_ids)
        for cascade_id, keys in zip(sighted.cascade_ids, sighted.keys, strict=True):
            for key in keys:
                if (group := by_key.setdefault(key, cascade_id)) is cascade_id:
                    continue
                if isinstance(group, str):
                    group = by_key[key] = deque([group])
                group.append(cascade_id)
                tell_all = len(group) <= min(enough, _MOST_RETOLD) or len(group) == enough
                for each in group if tell_all else [cascade_id]:
                    yield each, min(len(group), enough) - 1
