"""Short paths past the deep branches, each answering the question that its signal can answer.

With a few thousand cascades they are stronger than the deep branches. They are fitted apart from
those, on out-of-fold scores, and the calibration mixes the two.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rumornet.encoders.reader import CLAIM_FEATURES
from rumornet.network.inputs import SUMMARY_FEATURES, GraphBatch
from rumornet.text.plain import TYPOGRAPHY_FEATURES
from rumornet.text.stances import STANCES

_HIDDEN = 32
_MAX_DISPUTE = 2.5  # in logits: no corpus shows what a whole crowd of denials is worth
_SHARE_SCALE = 5.0  # a stance's share differs by a tenth or two between cascades


class Signals(NamedTuple):
    """A row for each look. The first two may stack several readings on a leading axis."""

    lexical: Tensor
    reply_scores: Tensor
    summary: Tensor
    stances: Tensor
    """Each stance's share of the crowd. Without a reader it has no width."""
    typography: Tensor

    @classmethod
    def of(cls, lexical: Tensor, stances: Tensor, graphs: GraphBatch) -> Signals:
        """`stances` has a row for each reply."""
        voiced = stances * graphs.voices.unsqueeze(1)
        crowd = stances.new_zeros(len(graphs.roots), stances.size(1))
        crowd = crowd.index_add(0, graphs.cascade_of_reply, voiced)
        return cls(lexical, graphs.reply_scores, graphs.summary, crowd, graphs.typography)


class Paths(nn.Module):
    """What the paths of every model format share."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self._classes = classes
        self.standardize = nn.BatchNorm1d(SUMMARY_FEATURES, affine=False, momentum=1.0)
        self.spread_linear = nn.Linear(SUMMARY_FEATURES, classes)
        self.spread_curved = nn.Sequential(
            nn.Linear(SUMMARY_FEATURES, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, classes)
        )

    def _spread(self, summary: Tensor) -> Tensor:
        summary = self.standardize(summary).clamp(-4, 4)
        spread: Tensor = self.spread_linear(summary) + self.spread_curved(summary)
        return spread

    @staticmethod
    def _story_signs(words: Tensor, topic: Tensor, familiarity: Tensor) -> Tensor:
        """A story that training saw has familiar wording, and one label far ahead."""
        return torch.cat([4 * familiarity - 2, *_lead(words), *_lead(topic)], -1)


class DirectPaths(Paths):
    def __init__(self, classes: int, with_reader: bool) -> None:
        super().__init__(classes)
        self.trust = nn.Sequential(nn.Linear(5, 8), nn.Tanh(), nn.Linear(8, 8), nn.Softplus())
        self.claim = _from_zero(CLAIM_FEATURES, classes) if with_reader else None
        self.dispute = _from_zero(len(STANCES), classes) if with_reader else None
        self.typography = _from_zero(TYPOGRAPHY_FEATURES, classes)
        self.usual_crowd: Tensor = nn.Buffer(torch.zeros(len(STANCES)))
        self.prior = nn.Parameter(torch.zeros(classes))

    def forward(self, signals: Signals) -> Tensor:
        widths = [self._classes] * 4 + [1, CLAIM_FEATURES if self.claim else 0]
        words, broad, close, topic, familiarity, claim = signals.lexical.split(widths, -1)
        replies, reply_count = signals.reply_scores.split([self._classes, 1], -1)
        spread = self._spread(signals.summary)
        opinions = [words, broad, close, topic, replies * reply_count, spread]
        opinions.append(self.typography(signals.typography))
        opinions += [self.claim(claim)] if self.claim else []
        # Whether there are replies must not set the trust: it would only tell the corpus.
        trusts = self.trust(self._story_signs(words, topic, familiarity)).split(1, -1)
        logits: Tensor = self.prior + sum(t * o for t, o in zip(trusts, opinions, strict=False))
        if self.dispute:  # it counts the same whatever the text, which is why it carries over
            # So that merely having replies says nothing.
            unusual = signals.stances - signals.stances.sum(-1, keepdim=True) * self.usual_crowd
            dispute = self.dispute(_SHARE_SCALE * unusual)
            logits = logits + _MAX_DISPUTE * (dispute / _MAX_DISPUTE).tanh()
        return logits


class Format1Paths(Paths):
    """As models of format 1 have them. Nothing trains these."""

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        self.trust = nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 5), nn.Softplus())

    def forward(self, signals: Signals) -> Tensor:
        words, meaning, topic, familiarity = signals.lexical.split([self._classes] * 3 + [1], -1)
        replies, reply_count = signals.reply_scores.split([self._classes, 1], -1)
        context = torch.cat([self._story_signs(words, topic, familiarity), reply_count], -1)
        opinions = [words, meaning, topic, replies, self._spread(signals.summary)]
        logits: Tensor = (torch.stack(opinions, -1) * self.trust(context).unsqueeze(-2)).sum(-1)
        return logits


def _from_zero(features: int, classes: int) -> nn.Linear:
    linear = nn.Linear(features, classes, bias=False)
    nn.init.zeros_(linear.weight)
    return linear


def _lead(scores: Tensor) -> tuple[Tensor, Tensor]:
    first, second = scores.topk(2).values.split(1, -1)
    return first / 2, (first - second) / 2 - 1
