"""The last step: how far to trust the classifier and the lexicon on this cascade."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Evidence(NamedTuple):
    learnt: Tensor
    """[cascades, classes], from the MLP."""
    lexical: Tensor
    """[cascades, classes], from the lexicon."""
    familiarity: Tensor
    """[cascades, 1]: the share of the source's word pairs that training saw."""
    log_posts: Tensor
    """[cascades, 1]"""


class Calibration(nn.Module):
    """An inverse temperature for each kind of evidence, fitted on held-out cascades."""

    def __init__(self) -> None:
        super().__init__()
        self.adjustment = nn.Parameter(torch.zeros(3, 2), requires_grad=False)

    def forward(self, evidence: Evidence) -> Tensor:
        familiarity = evidence.familiarity - 0.5
        size = (evidence.log_posts - 4).clamp(-3, 3) / 3
        context = torch.cat([torch.ones_like(size), familiarity, size], 1)
        learnt_weight, lexical_weight = (context @ self.adjustment).exp().split(1, 1)
        logits: Tensor = learnt_weight * evidence.learnt + lexical_weight * evidence.lexical
        return logits
