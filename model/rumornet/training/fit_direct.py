"""Fitting the direct paths, on every stage of every cascade at once."""

import copy

import numpy as np
import torch
from torch import Tensor

from rumornet.network.calibration import Opinions
from rumornet.network.direct import DirectPaths
from rumornet.training.fit_calibration import HeldOut
from rumornet.training.splits import Rows, story_folds
from rumornet.training.training_set import NEW_STORY_SHARE, TrainingSet

_STEPS = 100
_LEARNING_RATE = 0.03
_SHRINKAGE = 4.0
_FOLDS = 4


def fit_direct(paths: DirectPaths, data: TrainingSet, seed: int) -> list[HeldOut]:
    """Fit in place and freeze. Returns each look's opinions, from paths that lacked its story."""
    looks = [
        (row, graph)
        for row, example in enumerate(data.examples)
        for graph in (*example.stages, *example.flat_stages[::-3])
    ]
    rows = np.array([row for row, _ in looks])
    device = paths.spread_linear.weight.device
    summaries = torch.from_numpy(np.stack([graph.summary for _, graph in looks])).to(device)
    replies = torch.from_numpy(data.reply_scores([graph for _, graph in looks])).to(device)
    scores = torch.from_numpy(data.scores[:, rows]).to(device)
    logits = scores.new_empty(2, len(rows), paths.spread_linear.out_features)
    for fold in story_folds(data.cascades, _FOLDS, seed):
        held = torch.from_numpy(np.isin(rows, fold))
        rest = rows[~held.numpy()]
        seen = (scores[:, ~held], replies[:, ~held], summaries[~held])
        blind = _fit(copy.deepcopy(paths), data, seen, rest)
        logits[:, held] = blind(scores[:, held], replies[:, held], summaries[held])
    _fit(paths, data, (scores, replies, summaries), rows)
    return [
        HeldOut(Opinions(logits[n], logits[n], scores[n, :, -1:], summaries[:, :1]), rows, bool(n))
        for n in range(2)
    ]


def _fit(
    paths: DirectPaths, data: TrainingSet, inputs: tuple[Tensor, ...], rows: Rows
) -> DirectPaths:
    spread = [p for name, p in paths.named_parameters() if "spread" in name and "weight" in name]
    optimizer = torch.optim.Adam(paths.parameters(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        as_known, as_new = paths(*inputs)
        loss = (1 - NEW_STORY_SHARE) * data.loss(as_known, rows)
        loss += NEW_STORY_SHARE * data.loss(as_new, rows)
        loss += _SHRINKAGE / len(data.examples) * sum(p.square().sum() for p in spread)
        loss.backward()
        optimizer.step()
        schedule.step()
    return paths.requires_grad_(False).eval()
