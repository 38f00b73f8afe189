"""Which words and replies moved a verdict: gradient times input, on the model's own paths.

The target is the log odds of a false or unverified rumor. A word gets its share of the TF-IDF
classifiers' scores. A reply gets its share of the reply classifier's and of the dispute, and its
effect on the graph network. What the encoders make of the source is not divided among its words.
"""

import re
from collections.abc import Sequence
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
from rumornet.network.features import Graph, batch_graphs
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
        by_words, by_replies = self._direct_gradients(weighed, chosen)
        texts = [weighed.views[index].source_text for index in chosen]
        self._divide_sources(texts)
        found = {}
        for index, text, gradient in zip(chosen, texts, by_words, strict=True):
            spans, scores = self._words[text]
            weights = (scores @ gradient).tolist()
            words = [(*span, weight) for span, weight in zip(spans, weights, strict=True)]
            found[index] = Attribution(words, {}, self._stances(weighed.graphs[index]))
        if rows := [row for row, index in enumerate(chosen) if weighed.graphs[index].replies]:
            talking = [chosen[row] for row in rows]
            worded, felt = self._weigh_replies(weighed, talking, by_replies[rows])
            weights = zip(worded.tolist(), felt.tolist(), strict=True)
            for index in talking:
                firsts: dict[str, int] = {}
                own = found[index].replies
                for node, text in weighed.graphs[index].replies.items():
                    (in_words, in_graph), first = next(weights), firsts.setdefault(text, node)
                    own[first] = own.get(first, in_words) + in_graph
        return found

    def _stances(self, graph: Graph) -> dict[int, Stance]:
        if not (self._reader and graph.replies):
            return {}
        chances = self._network.stance_part(self._replies.rows(list(graph.replies.values())))
        likeliest = chances.argmax(1).tolist()
        return {node: STANCES[n] for node, n in zip(graph.replies, likeliest, strict=True)}

    def _log_odds(self, opinions: Opinions) -> Tensor:
        logits: Tensor = self._network.calibration(opinions)
        return log_odds(logits, self._concerning.to(logits.device)).sum()

    @torch.enable_grad()
    def _direct_gradients(self, weighed: Weighed, chosen: list[int]) -> tuple[Floats, Floats]:
        """By the scores that `_divide_sources` divides, and by the replies' TF-IDF scores."""
        network, classes, device = self._network, self._classes, weighed.sources.device
        columns = [*range(classes), *[_WORDS_CLAIM_COLUMN] * bool(self._reader)]
        if network.direct is None:
            return np.zeros((len(chosen), len(columns))), np.zeros((len(chosen), classes))
        graphs = [weighed.graphs[index] for index in chosen]
        batch, texts = batch_graphs(graphs, weighed.reply_scores[chosen])
        batch = batch.to(device)
        stances = network.stance_part(self._replies.rows(texts))[batch.reply_rows]
        lexical = network.lexical_part(weighed.sources[chosen]).requires_grad_()
        said = batch.reply_scores.requires_grad_()
        direct = network.direct(Signals.of(lexical, stances, batch))
        opinions = Opinions(*(part[chosen] for part in weighed.opinions))._replace(direct=direct)
        words, replies = torch.autograd.grad(self._log_odds(opinions), (lexical, said))
        return words[:, columns].cpu().numpy(), replies[:, :classes].cpu().numpy()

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

    @torch.enable_grad()
    def _weigh_replies(
        self, weighed: Weighed, chosen: list[int], gradients: Floats
    ) -> tuple[Floats, Floats]:
        """For each reply of each chosen view: its text's weight, and its node's."""
        graphs, device = [weighed.graphs[index] for index in chosen], weighed.sources.device
        sizes = [len(graph.replies) for graph in graphs]
        batch, texts = batch_graphs(graphs, weighed.reply_scores[chosen])
        parts = ReplyCounts.of([[text] for text in texts]).phrases[batch.reply_rows.numpy()]
        wholes = weighed.reply_counts.phrases[chosen]
        shares = _shares(parts, wholes, tf_idf(wholes, self._lexicon.idf[2]), sizes)
        worded = ((shares @ self._lexicon.reply_weights) * np.repeat(gradients, sizes, 0)).sum(1)
        nodes = self._replies.rows(texts)[batch.reply_rows].requires_grad_()
        batch = replace(batch, reply_rows=torch.arange(len(nodes))).to(device)
        opinions = self._network.weigh(weighed.sources[chosen], nodes, batch)
        (gradient,) = torch.autograd.grad(self._log_odds(opinions), nodes, materialize_grads=True)
        return worded, (gradient * nodes).sum(1).detach().cpu().numpy()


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
