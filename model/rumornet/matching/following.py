"""Whether a verdict on a story holds for one of its members. A story is looser than a claim."""

from rumornet.matching.denial import calls_false, insists
from rumornet.matching.likeness import Reading
from rumornet.matching.terms import wording_of
from rumornet.matching.vectors import Packed, unit
from rumornet.matching.verifier import DEBUNK_CHANCE, Candidate, best_match, doubt_of
from rumornet.matching.weights import bundled_weights

_LEAST_COSINE = 0.5
# Debunks are far commoner in a rumor's story than in the stream, so the reader needs less to go on.
_MEMBERS_DEBUNK_CHANCE = 0.03


def reads_as_debunk(text: str, debunk_chance: float, *, flagged: bool) -> bool:
    """With no claim to compare. A rumor can say "fake" too, and then the model's flag decides."""
    wording = wording_of(text)
    by_reader = debunk_chance > DEBUNK_CHANCE and not insists(wording)
    return by_reader or (calls_false(wording) and not flagged)


def follows(text: str, lead: str, vectors: Packed | None, debunk_chance: float) -> bool:
    """`lead` is the source that was reviewed. `vectors` are of the two, where both are known."""
    weights = bundled_weights()
    source, claim = Reading(text, weights.vocabulary), Reading(lead, weights.vocabulary)
    debunks = float(debunk_chance > _MEMBERS_DEBUNK_CHANCE)
    if vectors is None:
        return doubt_of(source, claim, debunks, weights) is None
    own, leads = unit(vectors)
    if (cosine := float(own @ leads)) < _LEAST_COSINE:
        return False
    match = best_match(source, own, debunks, [Candidate("", claim, cosine)], weights, 1)
    return bool(match and match.sure)
