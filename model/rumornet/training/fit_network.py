"""Training the network. Validation cascades choose the epoch."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rumornet.network.calibration import Opinions
from rumornet.network.features import Graph
from rumornet.network.fusion import RumorNet
from rumornet.progress import progress
from rumornet.training.batches import BATCH, batches_of
from rumornet.training.examples import Example
from rumornet.training.fit_calibration import HeldOut
from rumornet.training.splits import Rows
from rumornet.training.training_set import NEW_STORY_SHARE, TrainingSet

_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.05
_PATIENCE = 3
_WHOLE_CASCADE_SHARE = 0.3
_FLAT_SHARE = 0.3
_INVERSE_TEMPERATURES = (0.125, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0)


@dataclass(frozen=True)
class Validation:
    new_stories: Rows
    known_stories: Rows


def fit_network(
    network: RumorNet, data: TrainingSet, validation: Validation, epochs: int, seed: int
) -> tuple[RumorNet, list[HeldOut]]:
    """The network at its best epoch, and its opinions of the validation cascades."""
    random = np.random.default_rng(seed)
    held_out = np.union1d(validation.new_stories, validation.known_stories)
    rows = np.setdiff1d(np.arange(len(data.labels)), held_out)
    lengths = [len(example.text) for example in data.examples]
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learning, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    # A running mean over about an epoch is steadier than the last step's weights.
    steps = -(-len(rows) // BATCH)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / steps))
    best, best_loss, best_epoch = network, np.inf, 0
    best_opinions: list[HeldOut] = []
    for epoch in progress(range(epochs), "Training"):
        if epoch - best_epoch > _PATIENCE:
            continue
        for batch in map(np.array, batches_of(random.permutation(rows).tolist(), lengths, random)):
            looks = [_draw_looks(data.examples[row], random) for row in batch]
            as_new = random.random(len(batch)) < NEW_STORY_SHARE
            opinions, autoencoder_loss = data.weigh(network, batch, as_new, looks)
            optimizer.zero_grad()
            owners = np.repeat(batch, list(map(len, looks)))
            (data.loss(opinions.deep, owners) + autoencoder_loss).backward()
            torch.nn.utils.clip_grad_norm_(learning, 2.0)
            optimizer.step()
            averaged.update_parameters(network)
        candidate = copy.deepcopy(averaged.module).eval()
        assert isinstance(candidate, RumorNet)
        parts = _validate(candidate, data, validation)
        loss = sum(_deep_loss(data, part) for part in parts)
        if loss < best_loss:
            best, best_loss, best_epoch, best_opinions = candidate, loss, epoch, parts
    return best, best_opinions


def _draw_looks(example: Example, random: np.random.Generator) -> list[Graph]:
    stages = example.flat_stages if random.random() < _FLAT_SHARE else example.stages
    drawn = stages[-1 if random.random() < _WHOLE_CASCADE_SHARE else random.integers(len(stages))]
    return [drawn] if example.cascade.real_spread else [stages[0], drawn]


def _validate(network: RumorNet, data: TrainingSet, validation: Validation) -> list[HeldOut]:
    known = np.setdiff1d(validation.known_stories, validation.new_stories)
    groups = [(validation.new_stories, True), (known, False)]
    return [_weigh_stages(network, data, rows, as_new) for rows, as_new in groups if len(rows)]


@torch.no_grad()
def _weigh_stages(network: RumorNet, data: TrainingSet, rows: Rows, as_new: bool) -> HeldOut:
    """The opinions at every other stage of each cascade."""
    opinions, origins = [], []
    for batch in np.array_split(rows, -(-len(rows) // BATCH)):
        looks = [data.examples[row].stages[::-2][::-1] for row in batch]
        opinions.append(data.weigh(network, batch, np.full(len(batch), as_new), looks)[0])
        origins.append(np.repeat(batch, [len(graphs) for graphs in looks]))
    joined = Opinions(*map(torch.cat, zip(*opinions, strict=True)))
    return HeldOut(joined, np.concatenate(origins), as_new)


def _deep_loss(data: TrainingSet, part: HeldOut) -> float:
    """At the best temperature, since calibration will mend mere overconfidence."""
    return min(data.loss(part.opinions.deep * k, part.rows).item() for k in _INVERSE_TEMPERATURES)
