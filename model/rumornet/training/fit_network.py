"""Training the network. Validation cascades choose the epoch and fit the calibration."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rumornet.inference.features import Graph, batch_graphs, batch_sources
from rumornet.inference.manifest import NetworkShape
from rumornet.network.calibration import Calibration, Evidence
from rumornet.network.fusion import RumorNet
from rumornet.progress import progress
from rumornet.training.examples import Example
from rumornet.training.fit_lexicon import WordEvidence

_BATCH = 32
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.05
_PATIENCE = 4
_WHOLE_CASCADE_SHARE = 0.3
_CALIBRATION_SHRINKAGE = 0.01


@dataclass(frozen=True)
class TrainingSet:
    examples: Sequence[Example]
    labels: NDArray[np.int64]
    words: WordEvidence

    def weigh(
        self, network: RumorNet, rows: NDArray[np.intp], looks: Sequence[Sequence[Graph]]
    ) -> tuple[Evidence, Tensor, Tensor]:
        """Evidence and label for each look at each row's cascade, and the valve's VAE loss."""
        device = network.branch_weights.device
        tokens = [self.examples[row].tokens for row in rows]
        sources = batch_sources(tokens, self.words.frequencies[rows], self.words.scores[rows])
        sources = sources.to(device)
        graphs, texts = batch_graphs([graph for graphs in looks for graph in graphs])
        replies = network.read_replies(self.examples[0].encoded_replies(texts).to(device))
        repeats = torch.tensor([len(graphs) for graphs in looks], device=device)
        read = network.read_sources(sources).repeat_interleave(repeats, 0)
        labels = torch.from_numpy(self.labels[rows]).to(device).repeat_interleave(repeats)
        evidence = network.weigh(read, replies, graphs.to(device))
        return evidence, labels, network.valve.vae.loss(sources.frequencies)


def fit_network(
    data: TrainingSet,
    validation: NDArray[np.intp],
    shape: NetworkShape,
    *,
    epochs: int,
    seed: int,
    device: torch.device,
) -> RumorNet:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    rows = np.setdiff1d(np.arange(len(data.labels)), validation)
    network = RumorNet(shape).to(device)
    optimizer = torch.optim.AdamW(
        network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    # A running mean over about an epoch is steadier than the last step's weights.
    steps = -(-len(rows) // _BATCH)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / steps))
    best, best_loss, best_epoch = network, np.inf, 0
    for epoch in progress(range(epochs), "Training"):
        if epoch - best_epoch > _PATIENCE:
            continue
        for batch in np.array_split(random.permutation(rows), steps):
            looks = [[_draw_stage(data.examples[row], random)] for row in batch]
            evidence, labels, vae_loss = data.weigh(network, batch, looks)
            optimizer.zero_grad()
            (cross_entropy(network.calibration(evidence), labels) + vae_loss).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimizer.step()
            averaged.update_parameters(network)
        candidate = copy.deepcopy(averaged.module).eval()
        assert isinstance(candidate, RumorNet)
        loss = _calibrate(candidate.calibration, *_weigh_all(candidate, data, validation))
        if loss < best_loss:
            best, best_loss, best_epoch = candidate, loss, epoch
    return best


def _draw_stage(example: Example, random: np.random.Generator) -> Graph:
    if random.random() < _WHOLE_CASCADE_SHARE:
        return example.stages[-1]
    return example.stages[random.integers(len(example.stages))]


@torch.no_grad()
def _weigh_all(
    network: RumorNet, data: TrainingSet, rows: NDArray[np.intp]
) -> tuple[Evidence, Tensor]:
    results = [
        data.weigh(network, batch, [data.examples[row].stages for row in batch])
        for batch in np.array_split(rows, -(-len(rows) // _BATCH))
    ]
    evidence, labels, _ = zip(*results, strict=True)
    return Evidence(*map(torch.cat, zip(*evidence, strict=True))), torch.cat(labels)


def _calibrate(calibration: Calibration, evidence: Evidence, labels: Tensor) -> float:
    """Fit the calibration in place, and return the loss that is left."""
    adjustment = calibration.adjustment.requires_grad_()
    optimizer = torch.optim.LBFGS([adjustment], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = cross_entropy(calibration(evidence), labels)
        value = value + _CALIBRATION_SHRINKAGE * adjustment.square().sum()
        value.backward()
        return value.detach()

    optimizer.step(loss)
    return loss().item()
