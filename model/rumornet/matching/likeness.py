"""What a source and a claim have in common, as numbers for the verifier to weigh."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from rumornet.matching.allegations import omits_allegation
from rumornet.matching.terms import Term, bucket_of, listed, stem_of, wording_of
from rumornet.matching.vocabulary import Vocabulary

# A fact-checker's framing, which a post that makes the claim has no reason to repeat.
_FRAMING = frozenset(
    stem_of(word)
    for word in listed("""
    photo video shows shown depicts documents captures viral shared widely social media authentic
    genuine claim once former president sen rep gov january february march april may june july
    august september october november december
    """)
)
_YEARS = range(2000, 2100)


class Reading:
    """One text, with what every pair that it is in needs."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.wording = wording_of(text)
        terms = self.wording.terms
        core = [term for term in terms if not _frames(term)] or terms
        self.weights = {term.stem: vocabulary.rarity(term.bucket) for term in core}
        self.total = sum(self.weights.values())
        self.length = math.hypot(*self.weights.values())
        self.names = {term.stem for term in core if vocabulary.is_name(term)}
        self.numbers = {term.stem for term in core if term.number is not None}
        self.phrases = set(pairwise(term.stem for term in core))
        self._core = core

    def weight(self, stems: Iterable[str]) -> float:
        return math.fsum(self.weights[stem] for stem in stems)

    @cached_property
    def phrasing(self) -> list[int]:
        """The buckets of its tokens and their pairs, fillers and pauses included."""
        tokens = self.wording.tokens
        return sorted({bucket_of(part) for part in (*tokens, *map(" ".join, pairwise(tokens)))})

    @cached_property
    def letters(self) -> set[str]:
        """Runs of four, which see through spelling and spacing."""
        joined = "".join(self.wording.tokens[term.place] for term in self._core)
        return {joined[at : at + 4] for at in range(len(joined) - 3)}


def likeness(source: Reading, claim: Reading, cosine: float) -> dict[str, float]:
    shared = source.weights.keys() & claim.weights.keys()
    missing, added = claim.weights.keys() - shared, source.weights.keys() - shared
    weight = claim.weight(shared)
    deeds = claim.weights.keys() - claim.names
    phrases = len(source.phrases & claim.phrases)
    letters = len(source.letters & claim.letters)
    rarest = sorted((claim.weights[stem] for stem in shared), reverse=True)
    return {
        "cosine": cosine,
        "cosine by shared": cosine * math.log1p(weight),
        "wording": _share(sum(w * w for w in rarest), source.length * claim.length),
        "omits allegation": omits_allegation(source.wording, claim.wording),
        "shared": math.log1p(weight),
        "shared deeds": math.log1p(claim.weight(shared & deeds)),
        "shared names": math.log1p(claim.weight(shared & claim.names)),
        "shared numbers": math.log1p(claim.weight(shared & claim.numbers)),
        "shared phrases": math.log1p(phrases),
        "rarest shared": sum(rarest[:2]),
        "claim covered": _share(weight, claim.total),
        "source covered": _share(weight, source.total),
        "deeds covered": _share(claim.weight(shared & deeds), claim.weight(deeds)),
        "claim's letters covered": _share(letters, len(claim.letters)),
        "source's letters covered": _share(letters, len(source.letters)),
        "missing deeds": math.log1p(claim.weight(missing & deeds)),
        "missing names": math.log1p(claim.weight(missing & claim.names)),
        "missing numbers": math.log1p(claim.weight(missing & claim.numbers)),
        "added deeds": math.log1p(source.weight(added - source.names)),
        "added names": math.log1p(source.weight(added & source.names)),
        "other names": min(
            1.0, claim.weight(missing & claim.names), source.weight(added & source.names)
        ),
    }


def _frames(term: Term) -> bool:
    return term.stem in _FRAMING or term.number in _YEARS


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
