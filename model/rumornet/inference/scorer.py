"""Judging many cascades at once, reading each text only the first time that it is seen."""

import dataclasses
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import torch
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController
from torch import Tensor

from rumornet.bundle.weights import Model, load_model
from rumornet.cascade.view import MAX_REPLY_TEXTS, CascadeView
from rumornet.encoders.device import choose_device
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.reader import CLAIM_FEATURES
from rumornet.encoders.spec import Precision
from rumornet.encoders.text_cache import TextCache
from rumornet.errors import ModelError
from rumornet.inference.alarm import Alarm, AlarmSettings
from rumornet.inference.attribution import Attribution, Attributor, Weighed
from rumornet.inference.judgement import AbstainReason, Judgement
from rumornet.inference.screen import LARGE_POSTS, is_calm
from rumornet.inference.sources import Sources, TextEncoder
from rumornet.network.calibration import Opinions
from rumornet.network.features import (
    Graph,
    batch_graphs,
    graphs_of,
    passes,
    with_stances,
)
from rumornet.text import format_1
from rumornet.text.language import load_languages, reason_to_abstain
from rumornet.text.lexicon import ReplyCounts
from rumornet.text.plain import plain, typography
from rumornet.text.stances import STANCES

_VIEWS_PER_BATCH = 1024
_CACHED_REPLIES = 8 * _VIEWS_PER_BATCH * MAX_REPLY_TEXTS

_Look = tuple[CascadeView, Graph]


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
        self._lexicon, self._normalize = model.lexicon, model.normalize
        self._reader = model.reader and model.reader.to(device)
        self._network = model.network.to(device).eval().requires_grad_(False)
        self._has_screen = model.screen is not None
        self.sources = Sources(dataclasses.replace(model, reader=self._reader), encoder, device)
        reply_width = self._network.reply_width
        self._replies = TextCache(self._read_replies, _CACHED_REPLIES, reply_width, device)
        self._attributor = Attributor(model, self._replies)

    @classmethod
    def load(
        cls,
        folder: Path,
        device_name: str,
        alarm: AlarmSettings,
        precision: Precision = "auto",
        screen: bool = True,
    ) -> Scorer:
        # After each of our tiny products, numpy's threads would spin on the encoder's cores.
        ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1)
        load_languages()
        device = choose_device(device_name)
        model = load_model(folder)
        encoder = Encoder(model.manifest.encoder, device, precision, model.reader)
        widths = (model.manifest.encoder_width, model.lexicon.topics.shape[1])
        if (encoder.width, encoder.sentence_width) != widths:
            names = f"{encoder.spec.name} and {encoder.spec.sentences}"
            raise ModelError(f"{names} are not the encoders that {folder} was trained on")
        return cls(
            model if screen else dataclasses.replace(model, screen=None), encoder, device, alarm
        )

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

    def forget_texts(self) -> None:
        """Empty every cache that holds a text, or anything that was computed from one."""
        for cache in (self.sources, self._replies, self._attributor):
            cache.clear()
        for function in (plain, typography, format_1.normalize, reason_to_abstain):
            function.cache_clear()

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
        if self.manifest.format_version == 1:
            views = [replace(view, late_replies={}) for view in views]
        looks = list(zip(views, graphs_of(views, self._normalize), strict=True))
        # The encoders do best with all of the batch's new texts at once.
        self._replies.rows([text for _, graph in looks for text in graph.replies.values()])
        results = self._screen(looks) if self._has_screen else {}
        if rest := [index for index in range(len(looks)) if index not in results]:
            weighed = self._weigh([looks[index] for index in rest], self.sources.rows)
            judgements = self._judgements(weighed)
            chosen = [n for n, judgement in enumerate(judgements) if wanted(judgement)]
            found = self._attributor.attribute(weighed, chosen) if chosen else {}
            for n, index in enumerate(rest):
                results[index] = Explained(judgements[n], found.get(n))
        return [results[index] for index in range(len(looks))]

    def _screen(self, looks: Sequence[_Look]) -> dict[int, Explained]:
        """By index, the looks that are small, undenied and no claim, and that then prove calm."""
        rows = self.sources.estimated_rows([self._normalize(view.source_text) for view, _ in looks])
        claims = (self._network.lexical_part(rows)[:, -CLAIM_FEATURES] > 0).tolist()
        denials = self._denials([text for _, graph in looks for text in graph.replies.values()])
        plain_looks = {
            index: (view, graph)
            for index, (view, graph) in enumerate(looks)
            if view.posts < LARGE_POSTS
            and not claims[index]
            and denials.isdisjoint(graph.replies.values())
        }
        if not plain_looks:
            return {}
        weighed = self._weigh([*plain_looks.values()], self.sources.estimated_rows)
        return {
            index: Explained(replace(judgement, screened=True))
            for index, judgement in zip(plain_looks, self._judgements(weighed), strict=True)
            if is_calm(judgement)
        }

    def _denials(self, replies: list[str]) -> set[str]:
        replies = list(dict.fromkeys(replies))
        stances = self._network.stance_part(self._replies.rows(replies)).argmax(1)
        return set(compress(replies, (stances == STANCES.index("deny")).tolist()))

    def _judgements(self, weighed: Weighed) -> list[Judgement]:
        rows = self._network.calibration(weighed.opinions).double().softmax(1).tolist()
        return [self._judgement(self.alarm.probabilities(row)) for row in rows]

    def _weigh(self, looks: Sequence[_Look], read: Callable[[list[str]], Tensor]) -> Weighed:
        views, graphs = [view for view, _ in looks], [graph for _, graph in looks]
        sources = read([self._normalize(view.source_text) for view in views])
        counts = ReplyCounts.of([graph.replies.values() for graph in graphs])
        said = self._lexicon.reply_scores(counts)
        parts = []
        for part in passes(graphs, self.device):
            batch, texts = batch_graphs(graphs[part], said[part])
            replies = self._replies.rows(texts)
            parts.append(self._network.weigh(sources[part], replies, batch.to(self.device)))
        opinions = Opinions(*map(torch.cat, zip(*parts, strict=True)))
        return Weighed(views, graphs, sources, counts, said, opinions)

    def _read_replies(self, texts: list[str]) -> Tensor:
        vectors = self.encoder.replies(texts).to(self.device)
        return self._network.read_replies(with_stances(vectors, self._reader))
