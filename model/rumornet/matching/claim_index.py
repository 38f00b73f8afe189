"""The checked claims, and the search for those that a source may be making."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rumornet.matching.likeness import Reading
from rumornet.matching.terms import BUCKETS, wording_of
from rumornet.matching.vectors import (
    BLOCK_ROWS,
    Floats,
    KeyedRows,
    Packed,
    packed,
    scales,
    unit,
    unit_blocks,
)
from rumornet.matching.verifier import Candidate, Match, best_match
from rumornet.matching.weights import Weights, bundled_weights

LEAST_COSINE = 0.45
"""No source matches a claim that is further from it than this."""

_ROUNDING_SLACK = 0.005
_SOURCES_AT_ONCE = 128
_CLAIMS_AT_ONCE = 1024  # so that they are still in the cache once widened
_NEAREST = 1024
_WORDS_KEPT = 20
_WORDING_WEIGHT = 0.6
_CANDIDATES = 4

Rows = NDArray[np.intp]


class ClaimIndex:
    """Vectors are the default sentence encoder's, as floats or `packed`. Not safe across threads.

    A pair's score depends on its two texts alone. So other claims, their order and their copies
    change a match only by outdoing it, or by their number, which sets the bar and the confidence.
    """

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights or bundled_weights()
        self._width = len(self._weights.meaning)
        self._rows = KeyedRows(
            [("vector", "i1", self._width), ("scale", "f4"), ("words", "u4", _WORDS_KEPT)]
        )
        self._texts: dict[str, str] = {}
        # The bucket past the last is padding.
        self._rarities = np.append(self._weights.vocabulary.rarities(), np.float32(0))

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def text(self, key: str) -> str:
        return self._texts[key]

    def add(
        self,
        keys: Sequence[str],
        texts: Sequence[str],
        vectors: ArrayLike,
        words: Iterable[bytes] | None = None,
    ) -> None:
        """A key that is there already has its claim replaced. `words` are from `words_of`."""
        rows = packed(self._shaped(vectors, len(keys)))
        words = map(self.words_of, texts) if words is None else words
        claims = list(zip(keys, texts, rows, scales(rows), words, strict=True))
        for key, text, vector, scale, own in claims:
            self._rows.put(key, (vector, scale, np.frombuffer(own, "<u4")))
            self._texts[key] = text

    def words_of(self, text: str) -> bytes:
        """The hashes of a claim's rarest words. They are most of the cost of adding it."""
        buckets = sorted({term.bucket for term in wording_of(text).terms})
        buckets.sort(key=self._weights.vocabulary.rarity, reverse=True)
        return np.array((buckets + [BUCKETS] * _WORDS_KEPT)[:_WORDS_KEPT], "<u4").tobytes()

    def remove(self, key: str) -> bool:
        """Whether it was there."""
        self._texts.pop(key, None)
        return self._rows.remove(key)

    def match(
        self,
        texts: Sequence[str],
        vectors: ArrayLike,
        debunk_chances: Sequence[float] | None = None,
        among: Collection[str] | None = None,
    ) -> list[Match | None]:
        """Each source's sure match, or else its possible match, or None.

        `debunk_chances` are the reader's, which catch debunks that no rule does. `among` keeps the
        search to some claims, such as those just added. Batches are much the cheapest.
        """
        chances = [0.0] * len(texts) if debunk_chances is None else debunk_chances
        found = self.candidates(texts, vectors, among)
        return [
            best_match(source, vector, chance, candidates, self._weights, len(self))
            if source
            else None
            for (source, vector, candidates), chance in zip(found, chances, strict=True)
        ]

    def sources_near(self, keys: Iterable[str], vectors: NDArray[Any]) -> Rows:
        """The rows of the sources' `vectors` that could match one of these claims. None is missed.

        While loading in chunks, leave out the sources that an earlier chunk found.
        """
        claims = self._rows["vector"][self._places(keys)]
        near = np.zeros(len(self._shaped(vectors, len(vectors))), bool)
        for _, block in unit_blocks(claims):
            waiting = np.flatnonzero(~near)
            for start in range(0, len(waiting), BLOCK_ROWS):
                rows = waiting[start : start + BLOCK_ROWS]
                nearest = (unit(vectors[rows]) @ block.T).max(1)
                near[rows] = nearest >= LEAST_COSINE - _ROUNDING_SLACK
        return np.flatnonzero(near)

    def candidates(
        self, texts: Sequence[str], vectors: ArrayLike, among: Collection[str] | None = None
    ) -> Iterator[tuple[Reading | None, Floats, list[Candidate]]]:
        """For each source, the few claims that are nearest by meaning and wording together."""
        sources = self._shaped(vectors, len(texts))
        places = None if among is None else self._places(among)
        vocabulary = self._weights.vocabulary
        for start in range(0, len(texts), _SOURCES_AT_ONCE):
            part = slice(start, start + _SOURCES_AT_ONCE)
            batch = unit(sources[part])
            # For this batch only, so that no text outlives its claim.
            read = cache(lambda text: Reading(text, vocabulary))
            near = self._near(packed(sources[part]), places)
            for text, vector, (rows, cosines) in zip(texts[part], batch, near, strict=True):
                if not len(rows) or not (source := read(text)).weights:
                    yield None, vector, []
                    continue
                ranks = cosines + _WORDING_WEIGHT * self._covered(rows, source)
                ranked = [
                    (ranks[at], self._rows.keys[rows[at]], at) for at in _top(ranks, _CANDIDATES)
                ]
                _, keys, best = map(list, zip(*heapq.nlargest(_CANDIDATES, ranked), strict=True))
                claims = [read(self._texts[key]) for key in keys]
                yield (
                    source,
                    vector,
                    list(map(Candidate, keys, claims, cosines[best].tolist(), strict=True)),
                )

    def _near(self, sources: Packed, places: Rows | None) -> list[tuple[Rows, Floats]]:
        """Each source's nearest claims within reach, and their cosines, in any order of rows."""
        widened, own_scales = sources.astype(np.float32).T, scales(sources)
        vectors, claim_scales = self._rows["vector"], self._rows["scale"]
        if places is not None:
            vectors, claim_scales = vectors[places], claim_scales[places]
        found = [(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.float32))]
        for start in range(0, len(vectors), _CLAIMS_AT_ONCE):
            block = slice(start, start + _CLAIMS_AT_ONCE)
            cosines = vectors[block].astype(np.float32) @ widened
            cosines *= claim_scales[block, None]
            cosines *= own_scales
            rows, owners = np.divmod(np.flatnonzero(cosines >= LEAST_COSINE), len(sources))
            found.append((owners, start + rows, cosines[rows, owners]))
        owners, rows, cosines = map(np.concatenate, zip(*found, strict=True))
        rows = rows if places is None else places[rows]
        order = np.argsort(owners, kind="stable")
        parts = np.split(order, np.searchsorted(owners[order], np.arange(1, len(sources))))
        parts = [part[_top(cosines[part], _NEAREST)] for part in parts]
        return [(rows[part], cosines[part]) for part in parts]

    def _covered(self, rows: Rows, source: Reading) -> Floats:
        """How much of each claim's wording the source has."""
        words = self._rows["words"][rows]
        rarities = self._rarities[words]
        said = np.zeros(BUCKETS + 1, bool)
        said[[term.bucket for term in source.wording.terms]] = True
        covered: Floats = (rarities * said[words]).sum(1) / (rarities.sum(1) + 1)
        return covered

    def _places(self, keys: Iterable[str]) -> Rows:
        return np.array([self._rows.places[key] for key in keys if key in self], np.intp)

    def _shaped(self, vectors: ArrayLike, count: int) -> NDArray[Any]:
        array = np.asarray(vectors)
        if array.shape != (count, self._width) and (count or array.size):
            raise ValueError(f"expected {count} vectors of width {self._width}, not {array.shape}")
        return array.reshape(count, self._width)


def _top(values: Floats, count: int) -> Rows:
    """The places of the highest, and of any that tie with the last of those."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.flatnonzero(values >= np.partition(values, -count)[-count])
