"""Examples with their labels, weights and out-of-fold readings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rumornet.corpora.labelled import LabelledCascade
from rumornet.encoders.reader import Reader
from rumornet.inference.alarm import CONCERNING
from rumornet.inference.attribution import log_odds
from rumornet.network.calibration import Opinions
from rumornet.network.direct import Signals
from rumornet.network.features import (
    Graph,
    batch_graphs,
    batch_sources,
    meanings_of,
    with_claims,
    with_stances,
)
from rumornet.network.fusion import RumorNet
from rumornet.text.lexicon import Floats, ReplyCounts, WordCounts
from rumornet.training.encodings import Encodings
from rumornet.training.examples import Example
from rumornet.training.fit_lexicon import Texts, out_of_fold
from rumornet.training.splits import Rows, has_stories, random_folds, story_folds

NEW_STORY_SHARE = 0.2
_MIXED_NEW_STORY_SHARE = 0.5  # a model of many years' sets is not for any of their stories
_LEXICON_FOLDS = 10
_MANY_CASCADES = 3000
_MAX_WEIGHT = 4.0
_FALL_PENALTY = 3.0
_LONE_POST_WEIGHT = 2.0  # beside an old corpus, they are the more like a stream of today


class TrainingSet:
    """Each source is read twice: as part of a story that the lexicon knows, and of a new one."""

    def __init__(
        self,
        examples: Sequence[Example],
        encodings: Encodings,
        reader: Reader | None,
        classes: Sequence[str],
        seed: int,
    ) -> None:
        self.examples = examples
        self.cascades = [example.cascade for example in examples]
        self.labels = np.array([classes.index(cascade.label) for cascade in self.cascades])
        self._borrowed = np.array([not cascade.real_spread for cascade in self.cascades])
        weights = corpus_blind_weights(self.cascades) * _LONE_POST_WEIGHT**self._borrowed
        self.weights = weights / weights.mean()
        self._concerning = torch.tensor([name in CONCERNING for name in classes])
        self._encodings, self._reader = encodings, reader
        texts = [example.text for example in examples]
        self._tokens, claims = encodings.sources(texts), encodings.claims(texts)
        graphs = [graph for example in examples for graph in example.stages]
        looks = ReplyCounts.of([graph.replies.values() for graph in graphs])
        counts = np.array([len(example.stages) for example in examples])
        owners = np.repeat(np.arange(len(examples)), counts)
        flat = [graph for example in examples for graph in example.flat_stages]
        self._look_rows = {g: row for part in (graphs, flat) for row, g in enumerate(part)}
        self._of_mixed_sets = np.array([cascade.mixed_sets for cascade in self.cascades])
        mixed = self._of_mixed_sets.any()
        self.new_story_share = _MIXED_NEW_STORY_SHARE if mixed else NEW_STORY_SHARE
        """How much the direct paths' fit counts the reading as a new story."""
        self.texts = Texts(
            WordCounts.of(texts),
            looks.select(counts.cumsum() - 1),
            meanings_of(self._tokens, claims),
            encodings.sentences(texts).numpy(),
            np.eye(len(classes))[self.labels],
            self.weights,
        )
        splits = [random_folds, story_folds] if has_stories(self.cascades) else [random_folds]
        folds = _LEXICON_FOLDS if len(examples) < _MANY_CASCADES else _LEXICON_FOLDS // 2
        readings = [
            out_of_fold(self.texts, looks, owners, split(self.cascades, folds, seed))
            for split in splits
        ]
        known, new = readings[0], readings[-1]
        self._frequencies = np.stack([known.frequencies, new.frequencies])
        self._lexicon_width = known.scores.shape[1]
        self.scores = np.stack(
            [with_claims(own.scores, reader, claims, self.texts.counts) for own in (known, new)]
        )
        self._reply_scores = np.stack([known.reply_scores, new.reply_scores])

    def reply_scores(self, graphs: Sequence[Graph]) -> Floats:
        """[2, graphs, classes + 1]: as a known story's, then as a new one's."""
        return self._reply_scores[:, [self._look_rows[graph] for graph in graphs]]

    def signals(self, rows: Rows, graphs: Sequence[Graph], device: torch.device) -> Signals:
        """At a look at each row's cascade: as a known story's, then as a new one's."""
        batch, texts = batch_graphs(graphs, self.reply_scores(graphs))
        stances = torch.empty(len(texts), 0)
        if self._reader:
            stances = self._reader.stances(self._encodings.replies(texts))
        signals = Signals.of(
            torch.from_numpy(self.scores[:, rows]), stances[batch.reply_rows], batch
        )
        if self._of_mixed_sets.any():  # a set's habits would give its label away
            signals.typography.zero_()
        return Signals(*(part.to(device) for part in signals))

    def gone_stale(self, signals: Signals, rows: Rows, seed: int) -> Signals:
        """As a new story, each post of the mixed sets gets another's scores from the lexicon.

        The lexicon takes one month's topics for rumors, and no fold within that month shows it.
        Trusted as it seems to deserve, it would drown the reader, which does carry over.
        """
        lenders, mixed = np.arange(len(self.labels)), np.flatnonzero(self._of_mixed_sets)
        lenders[mixed] = np.random.default_rng(seed).permutation(mixed)
        lexical, width = signals.lexical.clone(), self._lexicon_width
        lexical[1, :, :width] = torch.from_numpy(self.scores[1, lenders[rows], :width])
        return signals._replace(lexical=lexical)

    def weigh(
        self,
        network: RumorNet,
        rows: Rows,
        as_new: NDArray[np.bool_],
        looks: Sequence[Sequence[Graph]],
    ) -> tuple[Opinions, Tensor]:
        """The opinions at each look at each row's cascade, and the valve's VAE loss."""
        device = network.branch_weights.device
        reading = (as_new.astype(np.intp), rows)
        tokens = [self._tokens[row] for row in rows]
        sources = batch_sources(tokens, self._frequencies[reading], self.scores[reading]).to(device)
        seen, counts = [graph for graphs in looks for graph in graphs], list(map(len, looks))
        said = self.reply_scores(seen)[np.repeat(reading[0], counts), np.arange(len(seen))]
        graphs, texts = batch_graphs(seen, said)
        encoded = with_stances(self._encodings.replies(texts), self._reader)
        replies = network.read_replies(encoded.to(device))
        repeats = torch.tensor(counts, device=device)
        read = network.read_sources(sources).repeat_interleave(repeats, 0)
        opinions = network.weigh(read, replies, graphs.to(device))
        return opinions, network.valve.vae.loss(sources.frequencies)

    def loss(self, logits: Tensor, rows: Rows) -> Tensor:
        """Cross entropy. A cascade counts the same however often `rows` names it.

        Its looks must be together, the smallest first. A borrowed spread's growth is mere reposts,
        so a risk that falls with it is penalised too.
        """
        labels = torch.from_numpy(self.labels[rows]).to(logits.device)
        weights = torch.from_numpy(self.weights[rows] / np.bincount(rows)[rows]).to(logits)
        losses = torch.nn.functional.cross_entropy(logits, labels, reduction="none")
        if (borrowed := self._borrowed[rows]).any():
            odds = log_odds(logits, self._concerning.to(logits.device))
            firsts = np.maximum.accumulate(np.arange(len(rows)) * (np.diff(rows, prepend=-1) != 0))
            falls = (odds[firsts] - odds).relu() * torch.from_numpy(borrowed).to(logits)
            losses = losses + _FALL_PENALTY * falls.square()
        return losses @ weights / weights.sum()


def corpus_blind_weights(cascades: Sequence[LabelledCascade]) -> Floats:
    """Give every corpus the pooled mix of labels, so that telling them apart gains nothing."""
    labels = Counter(cascade.label for cascade in cascades)
    corpora = Counter(cascade.corpus for cascade in cascades)
    both = Counter((cascade.corpus, cascade.label) for cascade in cascades)
    expected = np.array([labels[c.label] * corpora[c.corpus] / len(cascades) for c in cascades])
    ideal = expected / [both[c.corpus, c.label] for c in cascades]
    # A handful must not stand for a whole label, so the corpus's other rumors make up the rest.
    weights: Floats = np.minimum(ideal, _MAX_WEIGHT)
    _, sides = np.unique(
        [f"{c.corpus} {c.label == 'non-rumor'}" for c in cascades], return_inverse=True
    )
    weights *= (np.bincount(sides, ideal) / np.bincount(sides, weights))[sides]
    return weights
