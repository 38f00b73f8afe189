"""A shard's copy of every fact-check, and which of its cascades each one bears on.

A check that names only a cascade has that cascade's source as its claim. The shard that owns the
cascade copies the source to the others, and takes the copy back if the source is deleted.
"""

import heapq
from collections import Counter, defaultdict
from itertools import chain
from zlib import crc32

import msgspec

from rumornet.matching.wording import may_agree, stems
from rumorwatch.pipeline.chores import SLICE, Review
from rumorwatch.pipeline.messages import SourceCopy
from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.fact_check import Claim, FactCheck, Finding, withdrawal_key
from rumorwatch.stories.word_index import WordIndex

_CLAIMS_PER_REQUEST = 8
_STEMS_PER_REVIEW = 50_000  # a chore must fit in one record

_decode_stems = msgspec.msgpack.Decoder(list[int]).decode


class CheckBook:
    """A claim that changes leaves a chore, to review the scored cascades that may make it."""

    def __init__(self, state: ShardState) -> None:
        self._state = state
        self.by_cascade: dict[str, set[str]] = {}
        """The keys of the checks, and of any withdrawal, that name each cascade."""
        self.copies = dict(state.source_copies.after(""))
        self.checks = dict(state.checks.after(""))
        self._claims = WordIndex()
        self._sources = state.shelves.open(b"w", _decode_stems)
        for check in self.checks.values():
            self._file(check)

    def add(self, check: FactCheck, due_ms: int) -> set[str]:
        """Returns the cascades that it, or the check that it replaces, names."""
        old = self.checks.get(check.key)
        if old and old.version >= check.version:
            return set()
        if old and old.cascade_id in self.by_cascade:
            self.by_cascade[old.cascade_id].discard(old.key)
            if not self.by_cascade[old.cascade_id]:
                del self.by_cascade[old.cascade_id]
        others = [] if check.label else self._of_cascade(check.cascade_id)
        for replaced in ([old] if old else []) + others:
            self._review_makers(self._claim_text(replaced), due_ms)
        self.checks[check.key] = self._state.checks[check.key] = check
        for each in (check, *others):
            self._file(each)
        self._review_makers(self._claim_text(check), due_ms)
        return {each.cascade_id for each in (old, check) if each and each.cascade_id}

    def add_copy(self, copy: SourceCopy, due_ms: int) -> None:
        old = self.copies.get(copy.cascade_id)
        if old and old.serial >= copy.serial:
            return
        self.copies[copy.cascade_id] = self._state.source_copies[copy.cascade_id] = copy
        for check in self._of_cascade(copy.cascade_id):
            self._file(check)
        for text in (copy.text, old.text if old else ""):
            self._review_makers(text, due_ms)

    def next_copy(self, cascade_id: str, node: Node) -> SourceCopy | None:
        """For the cascade's owner: the copy that the shards lack, if any."""
        old, cascade = self.copies.get(cascade_id), node.cascade
        copied = old.text if old else ""
        needed = any(self._stands(c) and c.covers_claim for c in self._of_cascade(cascade_id))
        if not needed or node.deleted_at is not None:
            text = ""
        else:
            text = cascade.source.text if cascade and cascade.source else copied
        serial = old.serial + 1 if old else 0
        return SourceCopy(cascade_id, serial, text) if text != copied else None

    @property
    def claim_count(self) -> int:
        return len(self._claims)

    def direct(self, cascade_id: str) -> Finding | None:
        latest = max(self._of_cascade(cascade_id), key=lambda check: check.version, default=None)
        if latest is None or latest.label is None:
            return None
        return Finding("fact_check", latest.key, latest.label, latest.reference)

    def claims(self, text: str) -> list[Claim]:
        """Those nearest in wording, then latest, first. A scorer judges their meaning."""
        checks, near = self.checks, self._claims.near(text)
        keys = heapq.nlargest(_CLAIMS_PER_REQUEST, near, lambda k: (near[k], checks[k].version))
        return [
            Claim(
                self._claim_text(check), Finding("match", check.key, check.label, check.reference)
            )
            for check in map(checks.__getitem__, keys)
            if check.label
        ]

    def watch(self, cascade_id: str, node: Node) -> None:
        """Call at a cascade's first look, when its source changes, and when it goes."""
        source = node.cascade and node.cascade.source
        self._sources[cascade_id] = (_hashed_stems(source.text) if source else None) or None

    def makers(self, review: Review) -> tuple[list[str], list[str]]:
        """A slice of the scored cascades, and those of them that may make one of the claims."""
        holders = defaultdict(list)
        for number, claim in enumerate(review.claims):
            for stem in claim:
                holders[stem].append(number)
        some = dict(self._sources.some_after(review.after, SLICE))

        def may_make(source: list[int]) -> bool:
            shared = Counter(chain.from_iterable(holders.get(stem, ()) for stem in source))
            sizes = ((count, len(review.claims[number])) for number, count in shared.items())
            return any(may_agree(count, size, len(source)) for count, size in sizes)

        return list(some), [cascade_id for cascade_id, source in some.items() if may_make(source)]

    def _of_cascade(self, cascade_id: str | None) -> list[FactCheck]:
        return [self.checks[key] for key in sorted(self.by_cascade.get(cascade_id or "", ()))]

    def _stands(self, check: FactCheck) -> bool:
        withdrawal = self.checks.get(withdrawal_key(check.cascade_id or ""))
        return bool(check.label) and not (withdrawal and withdrawal.version > check.version)

    def _file(self, check: FactCheck) -> None:
        self._claims.put(check.key, self._claim_text(check))
        if check.cascade_id:
            self.by_cascade.setdefault(check.cascade_id, set()).add(check.key)

    def _claim_text(self, check: FactCheck) -> str:
        if not (self._stands(check) and check.covers_claim):
            return ""
        copy = self.copies.get(check.cascade_id or "")
        return check.text or (copy.text if copy else "")

    def _review_makers(self, claim: str, due_ms: int) -> None:
        """Claims that come together share one pass over the cascades."""
        if not (hashed := _hashed_stems(claim)):
            return
        last = self._state.chores[-1][1] if self._state.chores else None
        if not isinstance(last, Review) or last.after or last.stems > _STEMS_PER_REVIEW:
            self._state.add_chore(last := Review("", [], 0, due_ms))
        last.claims.append(hashed)
        last.stems += len(hashed)


def _hashed_stems(text: str) -> list[int]:
    return sorted(crc32(stem.encode()) for stem in stems(text)) if text else []
