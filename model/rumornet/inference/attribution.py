"""Which words and replies moved a verdict: gradient times input, on the model's own paths.

The target is the log odds of a false or unverified rumor. A word gets its share of the TF-IDF
classifiers' scores. A reply gets its share of the reply classifier's and of the dispute, and its
effect on the graph network. What the encoders make of the source is not divided among its words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from rumornet.bundle.weights import Model
from rumornet.cascade.view import CascadeView
from rumornet.encoders.text_cache import TextCache
from rumornet.inference.alarm import CONCERNING
from rumornet.network.calibration import Opinions
from rumornet.network.direct import Signals
from rumornet.network.features import Graph, batch_graphs, passes
from rumornet.network.inputs import GraphBatch
from rumornet.text.lexicon import Floats, ReplyCounts, WordCounts, tf_idf
from rumornet.text.stances import STANCES, Stance

# Chinese has no spaces, so it is cut into runs of a few characters.
_WORD = re.compile(r"[\u4e00-\u9fff]{1,4}|[^\s\u4e00-\u9fff]+")
_CACHED_SOURCES = 5000
_WORDS_CLAIM_COLUMN = -2  # of a source's scores, which end with `Reader.claims`


class Attribution(NamedTuple):
    words: list[tuple[int, int, float]]
    """The start, end and weight of each word of the source."""
    replies: dict[int, float]
    """By the first node that has each text. Copies of a text count as one reply."""
    stances: dict[int, Stance]
    """Of every reply that was read. Empty in a model without a reader."""


@dataclass(frozen=True)
class Weighed:
    """A batch as it went through the network. Each part has a row for each view."""

    views: Sequence[CascadeView]
    graphs: list[Graph]
    sources: Tensor
    reply_counts: ReplyCounts
    reply_scores: Floats
    opinions: Opinions


def log_odds(logits: Tensor, concerning: Tensor) -> Tensor:
    """Of the risk. `concerning` marks the classes that it adds up."""
    return logits[:, concerning].logsumexp(1) - logits[:, ~concerning].logsumexp(1)


class Attributor:
    def __init__(self, model: Model, replies: TextCache) -> None:
        self._network, self._lexicon, self._replies = model.network, model.lexicon, replies
        self._reader, self._normalize = model.reader, model.normalize
        self._classes = len(model.manifest.classes)
        self._concerning = torch.tensor([name in CONCERNING for name in model.manifest.classes])
        self._words: dict[str, tuple[list[tuple[int, int]], Floats]] = {}

    def clear(self) -> None:
        self._words.clear()

    def attribute(self, weighed: Weighed, chosen: list[int]) -> dict[int, Attribution]:
        self._divide_sources([weighed.views[index].source_text for index in chosen])
        found: dict[int, Attribution] = {}
        for talking in (False, True):  # only those with replies need the graph network again
            alike = [at for at in chosen if bool(weighed.graphs[at].replies) == talking]
            for part in passes([weighed.graphs[at] for at in alike], weighed.sources.device):
                found.update(zip(alike[part], self._attribute(weighed, alike[part]), strict=True))
        return found

    def _attribute(self, weighed: Weighed, chosen: list[int]) -> Iterator[Attribution]:
        graphs = [weighed.graphs[index] for index in chosen]
        batch, texts = batch_graphs(graphs, weighed.reply_scores[chosen])
        by_words, by_replies, felt = self._gradients(weighed, chosen, batch, texts)
        worded = self._divide_replies(weighed, chosen, batch, texts, by_replies) if texts else []
        in_replies = zip(worded, felt.tolist(), strict=True)
        for index, graph, gradient in zip(chosen, graphs, by_words, strict=True):
            spans, scores = self._words[weighed.views[index].source_text]
            weights = (scores @ gradient).tolist()
            words = [(*span, weight) for span, weight in zip(spans, weights, strict=True)]
            firsts: dict[str, int] = {}
            replies: dict[int, float] = {}
            for node, text in graph.replies.items():
                (in_words, in_graph), first = next(in_replies), firsts.setdefault(text, node)
                replies[first] = replies.get(first, in_words) + in_graph
            yield Attribution(words, replies, self._stances(graph))

    def _stances(self, graph: Graph) -> dict[int, Stance]:
        if not (self._reader and graph.replies):
            return {}
        chances = self._network.stance_part(self._replies.rows(list(graph.replies.values())))
        likeliest = chances.argmax(1).tolist()
        return {node: STANCES[n] for node, n in zip(graph.replies, likeliest, strict=True)}

    @torch.enable_grad()
    def _gradients(
        self, weighed: Weighed, chosen: list[int], batch: GraphBatch, texts: list[str]
    ) -> tuple[Floats, Floats, Floats]:
        """By the scores that the two `_divide` methods divide; then each reply node's weight."""
        network, classes, device = self._network, self._classes, weighed.sources.device
        sources = weighed.sources[chosen].requires_grad_()
        nodes = self._replies.rows(texts)[batch.reply_rows].requires_grad_()
        batch = replace(batch, reply_rows=torch.arange(len(nodes))).to(device)
        said = batch.reply_scores.requires_grad_()
        if texts or network.direct is None:
            opinions = network.weigh(sources, nodes, batch)
        else:
            signals = Signals.of(network.lexical_part(sources), network.stance_part(nodes), batch)
            opinions = Opinions(*(part[chosen] for part in weighed.opinions))
            opinions = opinions._replace(direct=network.direct(signals))
        odds = log_odds(network.calibration(opinions), self._concerning.to(device)).sum()
        by_sources, by_replies, by_nodes = torch.autograd.grad(
            odds, (sources, said, nodes), materialize_grads=True
        )
        columns = [*range(classes), *[_WORDS_CLAIM_COLUMN] * bool(self._reader)]
        return (
            network.lexical_part(by_sources)[:, columns].cpu().numpy(),
            by_replies[:, :classes].cpu().numpy(),
            (by_nodes * nodes).sum(1).detach().cpu().numpy(),
        )

    def _divide_sources(self, texts: list[str]) -> None:
        if len(self._words) > _CACHED_SOURCES:
            self._words.clear()
        if not (new := [text for text in dict.fromkeys(texts) if text not in self._words]):
            return
        found = [list(_WORD.finditer(text)) for text in new]
        sizes = [len(words) for words in found]
        parts = WordCounts.of([self._normalize(word[0]) for words in found for word in words])
        wholes = WordCounts.of([self._normalize(text) for text in new])
        classifiers = [(self._lexicon.idf, self._lexicon.weights)]
        if self._reader:
            classifiers.append((self._reader.idf, self._reader.word_weights[:-1, None]))
        divided = [
            _shares(parts.joined(), wholes.joined(), wholes.tf_idf(idf), sizes) @ weights
            for idf, weights in classifiers
        ]
        scores = np.split(np.hstack(divided), np.cumsum(sizes)[:-1])
        for text, words, own in zip(new, found, scores, strict=True):
            self._words[text] = ([word.span() for word in words], own)

    def _divide_replies(
        self,
        weighed: Weighed,
        chosen: list[int],
        batch: GraphBatch,
        texts: list[str],
        gradients: Floats,
    ) -> list[float]:
        """For each reply of each chosen view, the weight of its words."""
        sizes = [len(weighed.graphs[index].replies) for index in chosen]
        parts = ReplyCounts.of([[text] for text in texts]).phrases[batch.reply_rows.numpy()]
        wholes = weighed.reply_counts.phrases[chosen]
        shares = _shares(parts, wholes, tf_idf(wholes, self._lexicon.idf[2]), sizes)
        scores = shares @ self._lexicon.reply_weights
        weights: list[float] = (scores * np.repeat(gradients, sizes, 0)).sum(1).tolist()
        return weights


def _shares(
    parts: sparse.csr_matrix, wholes: sparse.csr_matrix, values: sparse.csr_matrix, sizes: list[int]
) -> sparse.csr_matrix:
    """Each whole's feature values, divided among its `sizes` parts by their counts."""
    found = parts.tocoo()
    owners = np.repeat(np.arange(len(sizes)), sizes)[found.row]
    if found.nnz:
        counts = np.maximum(np.ravel(wholes[owners, found.col]), 1)
        found.data = found.data / counts * np.ravel(values[owners, found.col])
    return found.astype(np.float32).tocsr()
