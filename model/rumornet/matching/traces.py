"""Claims whose text has been erased. What is left finds their copies, but not their paraphrases."""

import math
from collections import Counter
from zlib import crc32

import msgspec

from rumornet.matching.conflicts import conflict
from rumornet.matching.denial import insists
from rumornet.matching.likeness import Reading
from rumornet.matching.terms import wording_of
from rumornet.matching.verifier import COPY_ADDITIONS, DEBUNK_CHANCE, MOST_CONFIDENCE, Match
from rumornet.matching.weights import bundled_weights

_LEAST_WORDS = 3
_POSSIBLE_SHARE = 0.5


class Trace(msgspec.Struct, array_like=True, frozen=True, gc=False):
    words: list[int]
    """Hashed stems, in the order of their values."""
    order: int
    """One hash of them in their own order, which tells who did it to whom."""
    stance: str | None
    """Whether it denies or asks what its words would otherwise assert."""


def trace_of(text: str) -> Trace:
    reading = Reading(text, bundled_weights().vocabulary)
    words = {term.bucket for term in reading.wording.terms}
    return Trace(sorted(words), _order(reading, words), _stance(reading, words))


class Traces:
    def __init__(self) -> None:
        self._traces: dict[str, Trace] = {}
        self._holders: dict[int, set[str]] = {}

    def __len__(self) -> int:
        return len(self._traces)

    def any_of(self, keys: set[str]) -> bool:
        return any(key in keys for key in self._traces)

    def put(self, key: str, trace: Trace) -> None:
        self.remove(key)
        self._traces[key] = trace
        for word in trace.words:
            self._holders.setdefault(word, set()).add(key)

    def remove(self, key: str) -> None:
        for word in trace.words if (trace := self._traces.pop(key, None)) else ():
            self._holders[word].remove(key)
            if not self._holders[word]:
                del self._holders[word]

    def match(self, text: str, claims: int, debunk_chance: float = 0.0) -> Match | None:
        """`claims` is how many are checked in all. `debunk_chance` is the reader's."""
        if not self._traces:
            return None
        source = Reading(text, bundled_weights().vocabulary)
        said = {term.bucket for term in source.wording.terms}
        shared = Counter(key for word in said for key in self._holders.get(word, ()))
        debunks = debunk_chance > DEBUNK_CHANCE and not insists(source.wording)
        near = (key for key, count in shared.items() if count >= min(_LEAST_WORDS, len(said)))
        matches = filter(None, (self._match(key, source, said, claims, debunks) for key in near))
        return max(matches, key=lambda match: (match.sure, match.score, match.key), default=None)

    def _match(
        self, key: str, source: Reading, said: set[int], claims: int, debunks: bool
    ) -> Match | None:
        trace, weights = self._traces[key], bundled_weights()
        claimed = set(trace.words)
        shared, of_claim, of_source = (
            math.fsum(map(weights.vocabulary.rarity, words))
            for words in (said & claimed, claimed, said)
        )
        if (score := shared / max(of_claim, of_source)) < _POSSIBLE_SHARE:
            return None
        # A word that is missing may be the name or the "against", and that cannot be told.
        copied = _order(source, claimed) == trace.order and len(said - claimed) <= COPY_ADDITIONS
        if not copied or _stance(source, claimed) != trace.stance:
            return Match(key, None, "weak", score)
        if debunks and said != claimed:
            return Match(key, None, "debunk", score)
        at_the_bar = min(weights.confidence(weights.bar(claims), claims), MOST_CONFIDENCE)
        return Match(key, MOST_CONFIDENCE if said == claimed else at_the_bar, None, score)


def _order(reading: Reading, words: set[int]) -> int:
    stems = (term.stem for term in reading.wording.terms if term.bucket in words)
    return crc32(" ".join(dict.fromkeys(stems)).encode())


def _stance(reading: Reading, words: set[int]) -> str | None:
    """Towards the bare statement that these words of it make."""
    wording = reading.wording
    bare = " ".join(wording.tokens[term.place] for term in wording.terms if term.bucket in words)
    return conflict(wording, wording_of(bare), bundled_weights().vocabulary)
