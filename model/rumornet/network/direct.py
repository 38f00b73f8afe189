"""Short paths past the deep branches: the lexicon's scores and a summary of the spread.

With a few thousand cascades they are stronger than the deep branches. They are fitted apart from
those, on out-of-fold scores, and the calibration mixes the two.
"""

import torch
from torch import Tensor, nn

from rumornet.network.inputs import SUMMARY_FEATURES

_HIDDEN = 32


class DirectPaths(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self._classes = classes
        self.standardize = nn.BatchNorm1d(SUMMARY_FEATURES, affine=False, momentum=1.0)
        self.spread_linear = nn.Linear(SUMMARY_FEATURES, classes)
        self.spread_curved = nn.Sequential(
            nn.Linear(SUMMARY_FEATURES, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, classes)
        )
        self.trust = nn.Sequential(nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 5), nn.Softplus())

    def forward(self, lexical: Tensor, reply_scores: Tensor, summary: Tensor) -> Tensor:
        """The scores may stack several readings of the same cascades on a leading axis."""
        words, meaning, topic, familiarity = lexical.split([self._classes] * 3 + [1], -1)
        replies, reply_count = reply_scores.split([self._classes, 1], -1)
        # A story that training saw has familiar wording, and one label far ahead.
        context = torch.cat([4 * familiarity - 2, *_lead(words), *_lead(topic), reply_count], -1)
        summary = self.standardize(summary).clamp(-4, 4)
        spread = self.spread_linear(summary) + self.spread_curved(summary)
        in_words, in_meaning, in_topic, in_replies, in_spread = self.trust(context).split(1, -1)
        from_text = in_words * words + in_meaning * meaning + in_topic * topic
        logits: Tensor = from_text + in_replies * replies + in_spread * spread
        return logits


def _lead(scores: Tensor) -> tuple[Tensor, Tensor]:
    first, second = scores.topk(2).values.split(1, -1)
    return first / 2, (first - second) / 2 - 1
