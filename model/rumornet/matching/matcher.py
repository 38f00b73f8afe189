"""Whether a source makes a claim that has been checked."""

from collections.abc import Sequence
from functools import lru_cache

import torch

from rumornet.encoders.encoder import SentenceEncoder
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER, Precision
from rumornet.encoders.text_cache import TextCache
from rumornet.matching.wording import contradicts, may_agree, stems
from rumornet.text.language import reason_to_abstain
from rumornet.text.plain import plain
from rumornet.text.writing import ENGLISH

WORDING_WEIGHT = 0.4
# benchmarks/fact_checks.py measures these: each band's least likeness, and its precision.
BANDS = ((0.74, 0.98), (0.59, 0.87))

_CACHED_TEXTS = 20_000


class ClaimMatcher:
    """Its encoder is fixed, whatever the model, since the bands were measured with it."""

    def __init__(self, device: torch.device, precision: Precision) -> None:
        encoder = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, device, precision)
        self._vectors = TextCache(encoder, _CACHED_TEXTS, encoder.transformer.width, device)

    def forget_texts(self) -> None:
        self._vectors.clear()
        _overlap.cache_clear()

    def likeness(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The cosine of the texts' meanings, plus a part of their wording's; 0 if they disagree."""
        result = []
        for at in range(0, len(pairs), _CACHED_TEXTS // 2):
            part = pairs[at : at + _CACHED_TEXTS // 2]
            vectors = self._vectors.rows([plain(text) for pair in part for text in pair])
            cosines = (vectors[::2] * vectors[1::2]).sum(1).tolist()
            for pair, cosine in zip(part, cosines, strict=True):
                overlap = _overlap(*pair)
                result.append(cosine + WORDING_WEIGHT * overlap if overlap else 0.0)
        return result


def precision_at(likeness: float) -> float | None:
    """None where it is no match."""
    return next((precision for least, precision in BANDS if likeness >= least), None)


@lru_cache(maxsize=_CACHED_TEXTS)
def _overlap(source: str, claim: str) -> float:
    first, second = stems(source), stems(claim)
    if contradicts(source, claim):
        return 0.0
    # The encoder and the guard against denials know only English.
    if first != second and any(reason_to_abstain(t, ENGLISH) for t in (source, claim)):
        return 0.0
    return may_agree(len(first & second), len(first), len(second))
