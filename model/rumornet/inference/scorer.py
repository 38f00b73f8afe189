"""Judging many cascades at once, reading each text only the first time that it is seen."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import torch
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController
from torch import Tensor

from rumornet.bundle.weights import Model, load_model
from rumornet.cascade.view import MAX_REPLY_TEXTS, CascadeView
from rumornet.encoders.device import choose_device, send
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.spec import Precision
from rumornet.encoders.text_cache import TextCache
from rumornet.errors import ModelError
from rumornet.inference.alarm import Alarm, AlarmSettings
from rumornet.inference.attribution import Attribution, Attributor, Weighed
from rumornet.inference.judgement import AbstainReason, Judgement
from rumornet.network.calibration import Opinions
from rumornet.network.features import (
    batch_graphs,
    batch_sources,
    graphs_of,
    meanings_of,
    with_claims,
    with_stances,
)
from rumornet.text import format_1
from rumornet.text.language import reason_to_abstain
from rumornet.text.lexicon import ReplyCounts, WordCounts
from rumornet.text.plain import plain, typography

_VIEWS_PER_BATCH = 1024
_NODES_PER_PASS = {"cpu": 4096, "cuda": 2**18}  # on a CPU, to stay in its cache
_SOURCES_PER_PASS = {"cpu": 32, "cuda": _VIEWS_PER_BATCH}
_CACHED_SOURCES = 50_000
_CACHED_REPLIES = 8 * _VIEWS_PER_BATCH * MAX_REPLY_TEXTS


class TextEncoder(Protocol):
    backend: str

    def sources(self, texts: Sequence[str]) -> list[Tensor]: ...
    def sentences(self, texts: Sequence[str]) -> Tensor: ...
    def claims(self, texts: Sequence[str]) -> Tensor: ...
    def replies(self, texts: Sequence[str]) -> Tensor: ...


class Explained(NamedTuple):
    judgement: Judgement
    attribution: Attribution | None = None


class Scorer:
    def __init__(
        self, model: Model, encoder: TextEncoder, device: torch.device, alarm: AlarmSettings
    ) -> None:
        self.alarm = Alarm(model.manifest, alarm)
        self.manifest = model.manifest
        self.device = device
        self.encoder = encoder
        self.on_sources_read: Callable[[list[str], Tensor, list[float]], None] | None = None
        """Is given new sources, normalised, with their sentence vectors and debunk chances."""
        self._lexicon, self._normalize = model.lexicon, model.normalize
        self._reader = model.reader and model.reader.to(device)
        self._network = model.network.to(device).eval().requires_grad_(False)
        source_width, reply_width = self._network.source_width, self._network.reply_width
        self._sources = TextCache(self._read_sources, _CACHED_SOURCES, source_width, device)
        self._replies = TextCache(self._read_replies, _CACHED_REPLIES, reply_width, device)
        self._attributor = Attributor(model, self._replies)

    @classmethod
    def load(
        cls, folder: Path, device_name: str, alarm: AlarmSettings, precision: Precision = "auto"
    ) -> Scorer:
        # After each of our tiny products, numpy's threads would spin on the encoder's cores.
        ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1)
        device = choose_device(device_name)
        model = load_model(folder)
        encoder = Encoder(model.manifest.encoder, device, precision, model.reader)
        widths = (model.manifest.encoder_width, model.lexicon.topics.shape[1])
        if (encoder.width, encoder.sentence_width) != widths:
            names = f"{encoder.spec.name} and {encoder.spec.sentences}"
            raise ModelError(f"{names} are not the encoders that {folder} was trained on")
        return cls(model, encoder, device, alarm)

    def score(self, views: Sequence[CascadeView | None]) -> list[Judgement]:
        """A view is None where the cascade's source is missing."""
        return [result.judgement for result in self.explain(views, lambda _: False)]

    def explain(
        self, views: Sequence[CascadeView | None], wanted: Callable[[Judgement], bool]
    ) -> list[Explained]:
        """Each view's judgement and, where it is `wanted`, what moved it."""
        results = []
        for at in range(0, len(views), _VIEWS_PER_BATCH):
            batch = views[at : at + _VIEWS_PER_BATCH]
            reasons = [self._reason_to_abstain(view) for view in batch]
            usable = [view for view, why in zip(batch, reasons, strict=True) if view and not why]
            judged = iter(self._judge(usable, wanted) if usable else ())
            results += [Explained(self.abstention(why)) if why else next(judged) for why in reasons]
        return results

    def abstention(self, reason: AbstainReason) -> Judgement:
        return self._judgement(None, reason)

    def debunk_chances(self, plain_texts: list[str]) -> list[float]:
        """By the reader. All 0 in a model without one."""
        return self._debunk_chances(self.encoder.claims(plain_texts))

    def forget_texts(self) -> None:
        """Empty every cache that holds a text, or anything that was computed from one."""
        for cache in (self._sources, self._replies, self._attributor):
            cache.clear()
        for function in (plain, typography, format_1.normalize, reason_to_abstain):
            function.cache_clear()

    def _debunk_chances(self, claims: Tensor) -> list[float]:
        return self._reader.debunk_chances(claims) if self._reader else [0.0] * len(claims)

    def _judgement(
        self, probabilities: dict[str, float] | None, reason: AbstainReason | None = None
    ) -> Judgement:
        manifest, alarm = self.manifest, self.alarm
        return Judgement(
            manifest.version, manifest.classes, alarm.threshold, probabilities, reason, alarm.budget
        )

    def _reason_to_abstain(self, view: CascadeView | None) -> AbstainReason | None:
        if view is None:
            return "source_missing"
        return reason_to_abstain(view.source_text, self.manifest.writing)

    def _judge(
        self, views: Sequence[CascadeView], wanted: Callable[[Judgement], bool]
    ) -> list[Explained]:
        weighed = self._weigh(views)
        rows = self._network.calibration(weighed.opinions).double().softmax(1).tolist()
        judgements = [self._judgement(self.alarm.probabilities(row)) for row in rows]
        chosen = [index for index, judgement in enumerate(judgements) if wanted(judgement)]
        found = self._attributor.attribute(weighed, chosen) if chosen else {}
        return [Explained(judged, found.get(index)) for index, judged in enumerate(judgements)]

    def _weigh(self, views: Sequence[CascadeView]) -> Weighed:
        if self.manifest.format_version == 1:
            views = [replace(view, late_replies={}) for view in views]
        graphs = graphs_of(views, self._normalize)
        sources = self._sources.rows([self._normalize(view.source_text) for view in views])
        # The encoder does best with all of the batch's new texts at once.
        self._replies.rows([text for graph in graphs for text in graph.replies.values()])
        counts = ReplyCounts.of([graph.replies.values() for graph in graphs])
        said = self._lexicon.reply_scores(counts)
        parts, start, nodes = [], 0, 0
        for end, graph in enumerate(graphs, 1):
            nodes += len(graph.parents)
            if nodes >= _NODES_PER_PASS[self.device.type] or end == len(graphs):
                batch, texts = batch_graphs(graphs[start:end], said[start:end])
                replies = self._replies.rows(texts)
                parts.append(
                    self._network.weigh(sources[start:end], replies, batch.to(self.device))
                )
                start, nodes = end, 0
        opinions = Opinions(*map(torch.cat, zip(*parts, strict=True)))
        return Weighed(views, graphs, sources, counts, said, opinions)

    def _read_sources(self, texts: list[str]) -> Tensor:
        tokens = self.encoder.sources(texts)
        sentences, claims = self.encoder.sentences(texts), self.encoder.claims(texts)
        counts = WordCounts.of(texts)  # while a GPU encodes
        frequencies = self._lexicon.frequencies(counts)
        scores = self._lexicon.scores(counts, meanings_of(tokens, claims), sentences.cpu().numpy())
        scores = with_claims(scores, self._reader, claims, counts)
        if self.on_sources_read:
            self.on_sources_read(texts, sentences, self._debunk_chances(claims))
        rows = torch.empty(len(texts), self._network.source_width, device=self.device)
        by_length = sorted(range(len(texts)), key=lambda index: tokens[index].size(0))
        size = _SOURCES_PER_PASS[self.device.type]
        for part in (by_length[at : at + size] for at in range(0, len(texts), size)):
            batch = batch_sources(
                [tokens[index] for index in part], frequencies[part], scores[part]
            )
            rows[send(part, self.device)] = self._network.read_sources(batch.to(self.device))
        return rows

    def _read_replies(self, texts: list[str]) -> Tensor:
        vectors = self.encoder.replies(texts).to(self.device)
        return self._network.read_replies(with_stances(vectors, self._reader))
