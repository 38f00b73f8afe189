"""Fitting the calibration to held-out opinions."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from rumornet.network.calibration import Calibration, Opinions
from rumornet.training.splits import Rows
from rumornet.training.training_set import TrainingSet

# Sounding sure of a new story is the worse fault, so known stories count for less.
_KNOWN_STORY_WEIGHT = 0.15
_SHRINKAGE = 0.002
_DEEP_SHRINKAGE = 0.004


class HeldOut(NamedTuple):
    opinions: Opinions
    rows: Rows
    """The cascade behind each row of the opinions."""
    as_new_story: bool


def fit_calibration(calibration: Calibration, data: TrainingSet, parts: Sequence[HeldOut]) -> None:
    parameters = list(calibration.requires_grad_().parameters())
    optimizer = torch.optim.LBFGS(parameters, max_iter=50, line_search_fn="strong_wolfe")
    shares = [len(set(p.rows)) * (1 if p.as_new_story else _KNOWN_STORY_WEIGHT) for p in parts]

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = _SHRINKAGE * calibration.sharpness.square().sum()
        value = value + _DEEP_SHRINKAGE * calibration.deep.square().sum()
        for (opinions, rows, _), share in zip(parts, shares, strict=True):
            value = value + share / sum(shares) * data.loss(calibration(opinions), rows)
        value.backward()
        return value.detach()

    optimizer.step(loss)
    calibration.requires_grad_(False)
