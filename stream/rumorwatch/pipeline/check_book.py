"""A shard's copy of every fact-check, and which of its cascades each one bears on.

A check that names only a cascade has that cascade's source as its claim. The shard that owns the
cascade copies the source to the others, and takes the copy back if the source is deleted.
"""

import heapq

from rumorwatch.pipeline.messages import SourceCopy
from rumorwatch.pipeline.state import ShardState, Watched
from rumorwatch.stories.fact_check import Claim, FactCheck, Finding
from rumorwatch.stories.word_index import WordIndex

_CLAIMS_PER_REQUEST = 8


class CheckBook:
    """`add` and `add_copy` return the cascades whose verdict may have changed."""

    def __init__(self, state: ShardState) -> None:
        self._state = state
        self.by_cascade: dict[str, set[str]] = {}
        """The keys of the standing checks that name each cascade."""
        self._claims = WordIndex()
        self._sources: WordIndex | None = None  # no memory is spent on it until there is a claim
        for check in state.checks.values():
            self._file(check)

    def add(self, check: FactCheck) -> set[str]:
        old = self._state.checks.get(check.key)
        if old and old.version >= check.version:
            return set()
        affected = self._affected(old) if old else set()
        if old and old.cascade_id in self.by_cascade:
            self.by_cascade[old.cascade_id].discard(old.key)
            if not self.by_cascade[old.cascade_id]:
                del self.by_cascade[old.cascade_id]
        self._state.checks[check.key] = check
        self._state.changed_checks.add(check.key)
        self._file(check)
        return affected | self._affected(check)

    def add_copy(self, copy: SourceCopy) -> set[str]:
        state = self._state
        old = state.source_copies.get(copy.cascade_id)
        if old and old.serial >= copy.serial:
            return set()
        state.source_copies[copy.cascade_id] = copy
        state.changed_source_copies.add(copy.cascade_id)
        for key in self.by_cascade.get(copy.cascade_id, ()):
            self._file(state.checks[key])
        return self._makers(copy.text) | self._makers(old.text if old else "")

    def next_copy(self, cascade_id: str) -> SourceCopy | None:
        """For the cascade's owner: the copy that the shards lack, if any."""
        state = self._state
        old, cascade = state.source_copies.get(cascade_id), state.cascades.get(cascade_id)
        copied = old.text if old else ""
        if cascade_id not in self.by_cascade or cascade_id in state.deleted:
            text = ""
        else:
            text = cascade.source.text if cascade and cascade.source else copied
        serial = old.serial + 1 if old else 0
        return SourceCopy(cascade_id, serial, text) if text != copied else None

    def direct(self, cascade_id: str) -> Finding | None:
        checks = [self._state.checks[key] for key in self.by_cascade.get(cascade_id, ())]
        latest = max(checks, key=lambda check: check.version, default=None)
        if latest is None or latest.label is None:
            return None
        return Finding("fact_check", latest.key, latest.label, latest.reference)

    def claims(self, text: str) -> list[Claim]:
        """Those nearest in wording, then latest, first. A scorer judges their meaning."""
        checks, near = self._state.checks, self._claims.near(text)
        keys = heapq.nlargest(_CLAIMS_PER_REQUEST, near, lambda k: (near[k], checks[k].version))
        return [
            Claim(
                self._claim_text(check), Finding("match", check.key, check.label, check.reference)
            )
            for check in map(checks.__getitem__, keys)
            if check.label
        ]

    def watch(self, cascade_id: str, cascade: Watched | None) -> None:
        """Call at a cascade's first look, when its source changes, and with None when it goes."""
        if self._sources:
            self._sources.put(cascade_id, cascade.source.text if cascade and cascade.source else "")

    def _file(self, check: FactCheck) -> None:
        self._claims.put(check.key, self._claim_text(check))
        if check.label and check.cascade_id:
            self.by_cascade.setdefault(check.cascade_id, set()).add(check.key)

    def _claim_text(self, check: FactCheck) -> str:
        if check.label is None:
            return ""
        copy = self._state.source_copies.get(check.cascade_id or "")
        return check.text or (copy.text if copy else "")

    def _affected(self, check: FactCheck) -> set[str]:
        named = {check.cascade_id} if check.cascade_id else set()
        return named | self._makers(self._claim_text(check))

    def _makers(self, claim: str) -> set[str]:
        """The scored cascades whose source may make the claim."""
        if not claim:
            return set()
        if self._sources is None:
            self._sources = WordIndex()
            for cascade_id, cascade in self._state.cascades.items():
                if cascade.standing.revision:
                    self.watch(cascade_id, cascade)
        return set(self._sources.near(claim))
