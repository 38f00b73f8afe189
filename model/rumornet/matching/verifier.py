"""Whether a source asserts one of the claims that lie near it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from rumornet.matching.conflicts import Conflict, conflict
from rumornet.matching.denial import insists, repeats_denial
from rumornet.matching.likeness import Reading, likeness
from rumornet.matching.vectors import Floats
from rumornet.matching.weights import Weights
from rumornet.text.language import reason_to_abstain
from rumornet.text.writing import ENGLISH

Doubt = Conflict | Literal["language", "weak"]

_POSSIBLE_MARGIN = 1.0
MOST_CONFIDENCE = 0.99
DEBUNK_CHANCE = 0.15
_REWORDED_MARGIN = 3.0
_BRIEF_CLAIM, _BRIEF_SOURCE = 7, 10
_COPY_TERMS = 4
COPY_ADDITIONS = 3


class Match(NamedTuple):
    key: str
    confidence: float | None
    """The chance that the source makes this claim. None where the match is only possible."""
    doubt: Doubt | None
    """Why the match is only possible."""
    score: float
    """Depends on the two texts alone, so it ranks matches that were found at different times."""

    @property
    def sure(self) -> bool:
        return self.doubt is None


class Candidate(NamedTuple):
    key: str
    claim: Reading
    cosine: float


def best_match(
    source: Reading,
    vector: Floats,
    debunk_chance: float,
    candidates: Sequence[Candidate],
    weights: Weights,
    claims: int,
) -> Match | None:
    """The best sure match, or else the best possible one. `claims` is how many are checked."""
    bar, tone = weights.bar(claims), weights.tone(source.phrasing)
    lean = float(weights.meaning @ vector)
    matches = []
    for key, claim, cosine in candidates:
        numbers = [*likeness(source, claim, cosine).values(), tone, 1]
        score = float(weights.pair @ numbers) + lean
        same_words = source.wording.stems == claim.wording.stems
        if same_words or _copies(source, claim):
            score = max(score, bar)
        if score < bar - _POSSIBLE_MARGIN:
            continue
        weak = score < bar + _REWORDED_MARGIN * _rewords_briefly(source, claim)
        doubt = doubt_of(source, claim, debunk_chance, weights) or ("weak" if weak else None)
        confidence = 1.0 if same_words else weights.confidence(score, claims)
        match = Match(key, None if doubt else min(confidence, MOST_CONFIDENCE), doubt, score)
        matches.append(((match.sure, same_words, score, key), match))
    return max(matches)[1] if matches else None


def doubt_of(
    source: Reading, claim: Reading, debunk_chance: float, weights: Weights
) -> Doubt | None:
    said, claimed = source.wording, claim.wording
    if found := conflict(said, claimed, weights.vocabulary):
        return found
    if said.stems == claimed.stems:
        return None
    # The reader never saw the claim, and takes "not a hoax" for a debunk.
    if debunk_chance > DEBUNK_CHANCE and not (insists(said) or repeats_denial(said, claimed)):
        return "debunk"
    # The encoder and the rules know only English.
    if any(reason_to_abstain.__wrapped__(own.text, ENGLISH) for own in (source, claim)):
        return "language"
    return None


def _rewords_briefly(source: Reading, claim: Reading) -> bool:
    """In texts this brief, one other verb makes another claim, yet costs the score little."""
    said, claimed = source.weights.keys(), claim.weights.keys()
    brief = len(claimed) <= _BRIEF_CLAIM and len(said) <= _BRIEF_SOURCE
    return brief and bool(said - claimed) and bool(claimed - said - claim.names - claim.numbers)


def _copies(source: Reading, claim: Reading) -> bool:
    """The claim's words in its own order, with little round them."""
    said, claimed = ([term.stem for term in own.wording.terms] for own in (source, claim))
    spare = len(said) - len(claimed)
    if len(claimed) < _COPY_TERMS or spare > COPY_ADDITIONS:
        return False
    return any(said[at : at + len(claimed)] == claimed for at in range(spare + 1))
