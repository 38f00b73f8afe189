"""Whether a source makes one of the few checked claims that were found near it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch

from rumornet.encoders.encoder import SentenceEncoder
from rumornet.encoders.files import locate
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER, Precision
from rumornet.encoders.text_cache import TextCache
from rumornet.matching.claim_index import LEAST_COSINE
from rumornet.matching.likeness import Reading
from rumornet.matching.verifier import Candidate, Match, best_match
from rumornet.matching.weights import bundled_weights
from rumornet.text.plain import plain

_CACHED_TEXTS = 20_000
_QUESTIONS_AT_ONCE = 1000


class Question(NamedTuple):
    source: str
    claims: dict[str, str]
    """Texts by key."""
    out_of: int
    """How many claims have been checked in all. The more there are, the higher the bar."""


class ClaimMatcher:
    """Its encoder is fixed, whatever the model, since the weights were fitted with it."""

    def __init__(
        self, device: torch.device, precision: Precision, encoder: SentenceEncoder | None = None
    ) -> None:
        """`encoder` is one that is already loaded. It is used only if it is the right one."""
        if not encoder or encoder.transformer.files != locate(DEFAULT_SENTENCE_ENCODER):
            encoder = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, device, precision)
        self._vectors = TextCache(encoder, _CACHED_TEXTS, encoder.transformer.width, device)

    def forget_texts(self) -> None:
        self._vectors.clear()

    def match(self, questions: Sequence[Question]) -> list[Match | None]:
        """Each source's sure match, or else its possible match, or None."""
        starts = range(0, len(questions), _QUESTIONS_AT_ONCE)
        return [m for at in starts for m in self._match(questions[at : at + _QUESTIONS_AT_ONCE])]

    def _match(self, questions: Sequence[Question]) -> list[Match | None]:
        texts = list(dict.fromkeys(t for q in questions for t in (q.source, *q.claims.values())))
        rows = self._vectors.rows([plain(text) for text in texts]).float().cpu().numpy()
        vectors, weights = dict(zip(texts, rows, strict=True)), bundled_weights()
        read = cache(lambda text: Reading(text, weights.vocabulary))  # no text outlives the batch
        matches: list[Match | None] = []
        for source, claims, out_of in questions:
            near = [
                Candidate(key, read(claim), cosine)
                for key, claim in claims.items()
                if (cosine := float(vectors[source] @ vectors[claim])) >= LEAST_COSINE
            ]
            if near and read(source).weights:
                matches.append(best_match(read(source), vectors[source], 0, near, weights, out_of))
            else:
                matches.append(None)
        return matches
