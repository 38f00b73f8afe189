"""Each source text as the row that the network takes, in two parts: the cheap one, and BERT's."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from rumornet.bundle.weights import Model
from rumornet.encoders.device import send
from rumornet.encoders.text_cache import TextCache
from rumornet.network.features import batch_sources, mean_tokens, with_claims
from rumornet.text.hashing import word_counts
from rumornet.text.lexicon import WordCounts

_SOURCES_PER_PASS = {"cpu": 32, "cuda": 1024}
_CACHED_SOURCES = 50_000


class TextEncoder(Protocol):
    backend: str

    def sources(self, texts: Sequence[str]) -> list[Tensor]: ...
    def sentences(self, texts: Sequence[str]) -> Tensor: ...
    def claims(self, texts: Sequence[str]) -> Tensor: ...
    def replies(self, texts: Sequence[str]) -> Tensor: ...


class Sources:
    """Texts are normalised. A row is the sum of its parts, so the screen can stand in for BERT."""

    def __init__(self, model: Model, encoder: TextEncoder, device: torch.device) -> None:
        self.on_read: Callable[[list[str], Tensor, list[float]], None] | None = None
        """Is given new texts, with their sentence vectors and debunk chances."""
        self._model, self._encoder, self._device = model, encoder, device
        self._screen = None if model.screen is None else model.screen.to(device)
        width = self._width = model.network.source_width
        parts = 1 if self._screen is None else 2
        self._cheap = TextCache(self._read_cheaply, _CACHED_SOURCES, parts * width, device)
        self._by_bert = TextCache(self.berts_part, _CACHED_SOURCES, width, device)

    def rows(self, texts: Sequence[str]) -> Tensor:
        return self._by_bert.rows(texts) + self._cheap.rows(texts)[:, : self._width]

    def estimated_rows(self, texts: Sequence[str]) -> Tensor:
        """Without running BERT. The model must have a screen."""
        cheap, estimate = self._cheap.rows(texts).chunk(2, 1)
        return cheap + estimate

    def debunk_chances(self, texts: list[str]) -> list[float]:
        """By the reader. All 0 in a model without one."""
        return self._debunk_chances(self._encoder.claims(texts))

    def clear(self) -> None:
        self._cheap.clear()
        self._by_bert.clear()

    def berts_part(self, texts: list[str]) -> Tensor:
        """The text branch's output, and what BERT adds to the probes' scores."""
        lexicon, network, device = self._model.lexicon, self._model.network, self._device
        tokens = self._encoder.sources(texts)
        frequencies = lexicon.frequencies(word_counts(texts, with_pairs=False))
        scores = lexicon.scores_from_tokens(mean_tokens(tokens), network.lexical_width)
        rows = torch.empty(len(texts), self._width, device=device)
        by_length = sorted(range(len(texts)), key=lambda index: tokens[index].size(0))
        size = _SOURCES_PER_PASS[device.type]
        for part in (by_length[at : at + size] for at in range(0, len(texts), size)):
            batch = batch_sources([tokens[n] for n in part], frequencies[part], scores[part])
            rows[send(part, device)] = network.read_sources(batch.to(device))
        return rows

    def _debunk_chances(self, claims: Tensor) -> list[float]:
        reader = self._model.reader
        return reader.debunk_chances(claims) if reader else [0.0] * len(claims)

    def _read_cheaply(self, texts: list[str]) -> Tensor:
        """All that needs no BERT, and then any estimate of BERT's part."""
        model = self._model
        sentences, claims = self._encoder.sentences(texts), self._encoder.claims(texts)
        counts = WordCounts.of(texts)
        meanings = np.pad(claims.cpu().numpy(), ((0, 0), (model.manifest.encoder_width, 0)))
        scores = model.lexicon.scores(counts, meanings, sentences.cpu().numpy())
        scores = with_claims(scores, model.reader, claims, counts)
        if self.on_read:
            self.on_read(texts, sentences, self._debunk_chances(claims))
        rows = pad(send(scores, self._device), (self._width - scores.shape[1], 0))
        if self._screen is None:
            return rows
        return torch.cat([rows, screen_inputs(sentences, claims).to(rows) @ self._screen], 1)


def screen_inputs(sentences: Tensor, claims: Tensor) -> Tensor:
    return torch.cat([sentences, claims, torch.ones_like(sentences[:, :1])], 1)
