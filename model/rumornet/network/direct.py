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
        self.trust = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 3), nn.Softplus())

    def forward(self, lexical: Tensor, summary: Tensor) -> Tensor:
        """`lexical` may stack several readings of the same cascades on a leading axis."""
        words, meaning, familiarity = lexical.split([self._classes, self._classes, 1], -1)
        first, second = words.topk(2).values.split(1, -1)
        # A story that training saw has familiar wording, and one label far ahead.
        context = torch.cat([4 * familiarity - 2, first / 2, (first - second) / 2 - 1], -1)
        summary = self.standardize(summary).clamp(-4, 4)
        spread = self.spread_linear(summary) + self.spread_curved(summary)
        in_words, in_meaning, in_spread = self.trust(context).split(1, -1)
        logits: Tensor = in_words * words + in_meaning * meaning + in_spread * spread
        return logits
