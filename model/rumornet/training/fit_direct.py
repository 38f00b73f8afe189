"""Fitting the direct paths, on every stage of every cascade at once."""

import copy

import numpy as np
import torch
from torch import Tensor

from rumornet.network.calibration import Opinions
from rumornet.network.direct import DirectPaths, Paths, Signals
from rumornet.network.fusion import RumorNet
from rumornet.training.fit_calibration import HeldOut
from rumornet.training.splits import Rows, story_folds
from rumornet.training.training_set import TrainingSet

_STEPS = 100
_LEARNING_RATE = 0.03
_SHRINKAGE = {"trust": 2.0, "spread": 6.0, "dispute": 1.0, "claim": 4.0, "typography": 1.0}
_FEW_CASCADES = 600
_MOST_CAUTION = 16
_FOLDS = 4
# Left free, the crowd's weights learn that echoes go with breaking news, and a denial can then
# lower the risk. Each row is a class; the columns are support, deny, query and comment.
_DISPUTE_SIGNS = torch.tensor([[0, 0, 0, 0], [-1, 1, 1, 0], [1, 0, 0, 0], [-1, 1, 1, 0]])


def fit_direct(network: RumorNet, data: TrainingSet, seed: int) -> list[HeldOut]:
    """Fit in place and freeze. Returns each look's opinions, from paths that lacked its story."""
    if (paths := network.direct) is None:
        return []
    looks = [
        (row, graph)
        for row, example in enumerate(data.examples)
        for graph in (*example.stages, *example.flat_stages[::-3])
    ]
    rows = np.array([row for row, _ in looks])
    signals = data.signals(rows, [graph for _, graph in looks], network.branch_weights.device)
    taught = data.gone_stale(signals, rows, seed)
    logits = signals.lexical.new_empty(2, len(rows), paths.spread_linear.out_features)
    for fold in story_folds(data.cascades, _FOLDS, seed):
        held = torch.from_numpy(np.isin(rows, fold))
        blind = _fit(copy.deepcopy(paths), data, _select(taught, ~held), rows[~held.numpy()])
        logits[:, held] = blind(_select(signals, held))
    _fit(paths, data, taught, rows)
    familiarity = signals.lexical[..., network.familiarity_column, None]
    return [
        HeldOut(Opinions(own, own, familiarity[n], signals.summary[:, :1]), rows, bool(n))
        for n, own in enumerate(logits)
    ]


def _select(signals: Signals, looks: Tensor) -> Signals:
    return Signals(*(part[..., looks, :] for part in signals))


def _fit(paths: Paths, data: TrainingSet, signals: Signals, rows: Rows) -> Paths:
    if isinstance(paths, DirectPaths) and paths.dispute:
        paths.usual_crowd = signals.stances.sum(0) / signals.stances.sum().clamp(min=1e-6)
    # With few cascades, a near-even vote of the text's classifiers is hard to beat.
    caution = np.clip((_FEW_CASCADES / len(data.examples)) ** 2, 1, _MOST_CAUTION)
    shrunk = [
        (strength * float(caution) / len(data.examples), parameter)
        for name, parameter in paths.named_parameters()
        for path, strength in _SHRINKAGE.items()
        if name.startswith(path) and name.endswith("weight")
    ]
    optimizer = torch.optim.Adam(paths.parameters(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        as_known, as_new = paths(signals)
        loss = (1 - data.new_story_share) * data.loss(as_known, rows)
        loss += data.new_story_share * data.loss(as_new, rows)
        loss += sum(strength * parameter.square().sum() for strength, parameter in shrunk)
        loss.backward()
        optimizer.step()
        schedule.step()
        _keep_dispute_signs(paths)
    return paths.requires_grad_(False).eval()


def _keep_dispute_signs(paths: Paths) -> None:
    """With two classes, `rumor` has the true ones too, so support may well point to it."""
    if isinstance(paths, DirectPaths) and paths.dispute:
        weight = paths.dispute.weight.data
        if len(weight) == len(_DISPUTE_SIGNS):
            weight *= weight.sign() == _DISPUTE_SIGNS.to(weight)
            weight[:, 1] = weight[:, 1:3].amax(1)  # a denial is no weaker than a doubt
