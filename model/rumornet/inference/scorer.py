"""Judging many cascades at once, reading each text only the first time that it is seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor

from rumornet.cascade.view import MAX_REPLY_TEXTS, CascadeView
from rumornet.errors import ModelError
from rumornet.inference.alarm import Alarm, AlarmSettings
from rumornet.inference.bundle import Model, load_model
from rumornet.inference.encoder import Encoder, choose_device
from rumornet.inference.features import batch_graphs, batch_sources, graph_of, mean_tokens
from rumornet.inference.judgement import AbstainReason, Judgement
from rumornet.inference.language import reason_to_abstain
from rumornet.inference.lexicon import WordCounts
from rumornet.inference.text_cache import TextCache
from rumornet.text import normalize

_VIEWS_PER_BATCH = 1024
_GRAPHS_PER_PASS = {"cpu": 32, "cuda": _VIEWS_PER_BATCH}  # on a CPU, to stay in its cache
_CACHED_SOURCES = 50_000
_CACHED_REPLIES = 8 * _VIEWS_PER_BATCH * MAX_REPLY_TEXTS


class TextEncoder(Protocol):
    def sources(self, texts: Sequence[str]) -> list[Tensor]: ...
    def replies(self, texts: Sequence[str]) -> Tensor: ...


class Scorer:
    def __init__(
        self, model: Model, encoder: TextEncoder, device: torch.device, alarm: AlarmSettings
    ) -> None:
        self.alarm = Alarm(model.manifest, alarm)
        self.manifest = model.manifest
        self.device = device
        self._lexicon = model.lexicon
        self._network = model.network.to(device).eval()
        self._encoder = encoder
        source_width, reply_width = self._network.source_width, self.manifest.shape.node_width
        self._sources = TextCache(self._read_sources, _CACHED_SOURCES, source_width, device)
        self._replies = TextCache(self._read_replies, _CACHED_REPLIES, reply_width, device)

    @classmethod
    def load(cls, folder: Path, device_name: str, alarm: AlarmSettings) -> "Scorer":
        device = choose_device(device_name)
        model = load_model(folder)
        encoder = Encoder(model.manifest.encoder, device)
        if encoder.width != model.manifest.encoder_width:
            raise ModelError(f"{encoder.spec.name} is not the encoder that {folder} was trained on")
        return cls(model, encoder, device, alarm)

    def score(self, views: Sequence[CascadeView | None]) -> list[Judgement]:
        """A view is None where the cascade's source is missing."""
        starts = range(0, len(views), _VIEWS_PER_BATCH)
        return [j for at in starts for j in self._score_batch(views[at : at + _VIEWS_PER_BATCH])]

    def _score_batch(self, views: Sequence[CascadeView | None]) -> list[Judgement]:
        reasons = [self._reason_to_abstain(view) for view in views]
        usable = [view for view, reason in zip(views, reasons, strict=True) if view and not reason]
        rows = iter(self._probabilities(usable) if usable else ())
        version, threshold = self.manifest.version, self.alarm.threshold
        return [
            Judgement(version, threshold, reason=reason)
            if reason
            else Judgement(version, threshold, self.alarm.probabilities(next(rows)))
            for reason in reasons
        ]

    def _reason_to_abstain(self, view: CascadeView | None) -> AbstainReason | None:
        if view is None:
            return "source_missing"
        return reason_to_abstain(normalize(view.texts[0]), self.manifest.writing)

    @torch.no_grad()
    def _probabilities(self, views: Sequence[CascadeView]) -> list[list[float]]:
        graphs = [graph_of(view) for view in views]
        sources = self._sources.rows([normalize(view.texts[0]) for view in views])
        # The encoder does best with all of the batch's new texts at once.
        self._replies.rows([text for graph in graphs for text in graph.replies.values()])
        size = _GRAPHS_PER_PASS[self.device.type]
        logits = []
        for at in range(0, len(graphs), size):
            batch, texts = batch_graphs(graphs[at : at + size])
            replies = self._replies.rows(texts)
            logits.append(self._network(sources[at : at + size], replies, batch.to(self.device)))
        return torch.cat(logits).double().softmax(1).tolist()

    def _read_sources(self, texts: list[str]) -> Tensor:
        counts = WordCounts.of(texts)
        tokens = self._encoder.sources(texts)
        scores = self._lexicon.scores(counts, mean_tokens(tokens))
        batch = batch_sources(tokens, self._lexicon.frequencies(counts), scores)
        return self._network.read_sources(batch.to(self.device))

    def _read_replies(self, texts: list[str]) -> Tensor:
        return self._network.read_replies(self._encoder.replies(texts).to(self.device))
