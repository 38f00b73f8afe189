"""Whether a verdict on a story holds for one of its members. A story is looser than a claim."""

from rumornet.matching.likeness import Reading
from rumornet.matching.vectors import Packed, unit
from rumornet.matching.verifier import doubt_of
from rumornet.matching.weights import bundled_weights

_LEAST_COSINE = 0.5


def follows(text: str, lead: str, vectors: Packed | None, debunk_chance: float) -> bool:
    """`lead` is the source that was reviewed. `vectors` are of the two, where both are known."""
    weights = bundled_weights()
    source, claim = Reading(text, weights.vocabulary), Reading(lead, weights.vocabulary)
    if vectors is not None:
        own, leads = unit(vectors)
        if own @ leads < _LEAST_COSINE:
            return False
    return doubt_of(source, claim, debunk_chance, weights) is None
