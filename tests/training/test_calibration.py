"""The calibration, on made-up numbers."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from rumornet.network.calibration import Calibration, Opinions
from rumornet.training.fit_calibration import HeldOut, fit_calibration

COUNT = 3000


def opinions_of(logits):
    ones = torch.ones(len(logits), 1)
    return Opinions(logits, logits, ones / 2, 4 * ones)


def fitted(opinions, labels):
    data = SimpleNamespace(loss=lambda logits, rows: cross_entropy(logits, labels[rows]))
    calibration = Calibration()
    fit_calibration(calibration, data, [HeldOut(opinions, np.arange(len(labels)), True)])
    return calibration


@pytest.mark.parametrize("classes", [2, 4])
def test_unfitted_it_changes_no_probability(classes):
    logits = 3 * torch.randn(50, classes, generator=torch.Generator().manual_seed(0))
    said = Calibration()(opinions_of(logits))
    assert said.softmax(1) == pytest.approx(logits.softmax(1), abs=1e-5)


def test_doubt_about_the_kind_of_rumor_leaves_the_chance_of_a_rumor_alone():
    torch.manual_seed(0)
    odds, kinds = 2 * torch.randn(COUNT, 1) - 1, (3 * torch.randn(COUNT, 3)).log_softmax(1)
    opinions = opinions_of(torch.cat([0 * odds, odds + kinds], 1))
    labels = (torch.rand(COUNT) < odds[:, 0].sigmoid()) * torch.randint(1, 4, (COUNT,))
    said = fitted(opinions, labels)(opinions).softmax(1)
    assert (said[:, 0] - (-odds[:, 0]).sigmoid()).abs().mean() < 0.03
    assert (said[:, 1:].amax(1) / said[:, 1:].sum(1)).mean() < 0.45
