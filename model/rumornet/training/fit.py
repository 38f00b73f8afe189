"""From labelled cascades to a whole model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
import torch

from rumornet.bundle.manifest import FORMAT_VERSION, Manifest
from rumornet.bundle.weights import Model
from rumornet.cascade.checkpoints import DEFAULT_MIN_POSTS
from rumornet.cascade.replay import Replay
from rumornet.corpora.labelled import LabelledCascade
from rumornet.inference.alarm import AlarmSettings, concern
from rumornet.inference.scorer import Scorer
from rumornet.network.fusion import RumorNet
from rumornet.network.shape import NetworkShape
from rumornet.text.language import learn_writing
from rumornet.training.encodings import Encodings
from rumornet.training.examples import Example
from rumornet.training.fit_calibration import HeldOut
from rumornet.training.fit_direct import fit_direct
from rumornet.training.fit_forecast import fit_forecast
from rumornet.training.fit_lexicon import fit_lexicon
from rumornet.training.fit_network import Validation, fit_network
from rumornet.training.splits import Rows, random_folds, some_stories
from rumornet.training.training_set import TrainingSet

_NEW_STORY_VALIDATION_SHARE = 0.15
_VALIDATION_FOLDS = 10


@dataclass(frozen=True)
class Recipe:
    classes: tuple[str, ...]
    encodings: Encodings
    replay: Replay
    device: torch.device
    epochs: int
    seed: int
    shape: NetworkShape = field(default_factory=NetworkShape)


def fit_model(examples: Sequence[Example], recipe: Recipe) -> Model:
    seed, encodings = recipe.seed, recipe.encodings
    data = TrainingSet(examples, encodings, recipe.classes, seed)
    validation = Validation(
        new_stories=some_stories(data.cascades, _NEW_STORY_VALIDATION_SHARE, seed),
        known_stories=random_folds(data.cascades, _VALIDATION_FOLDS, seed + 1)[0],
    )
    torch.manual_seed(seed)
    untrained = RumorNet(len(recipe.classes), encodings.width, recipe.shape).to(recipe.device)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        classes=recipe.classes,
        rumor_share=float(np.mean(data.labels > 0)),
        writing=learn_writing([example.text for example in examples]),
        encoder=encodings.spec,
        encoder_width=encodings.width,
        shape=recipe.shape,
        forecast=fit_forecast(data.cascades, seed),
    )
    direct = fit_direct(untrained.direct, data, seed) if untrained.direct else []
    network = fit_network(untrained, direct, data, validation, recipe.epochs, seed)
    model = Model(manifest, network, fit_lexicon(data.texts))
    unseen = validation.new_stories if len(validation.new_stories) else validation.known_stories
    peaks = _replayed_peaks(model, data, unseen, recipe)
    for part in direct:
        peaks += _cross_fitted_peaks(model, data, part, unseen) if part.as_new_story else []
    peaks = sorted([round(value, 4) for value in peak] for peak in peaks)
    return replace(model, manifest=msgspec.structs.replace(manifest, non_rumor_peaks=peaks))


def _replayed_peaks(
    model: Model, data: TrainingSet, unseen: Rows, recipe: Recipe
) -> list[list[float]]:
    """Replay the held-out non-rumors live, by a lexicon that has not seen them either."""
    rest = np.setdiff1d(np.arange(len(data.labels)), unseen)
    blind = replace(model, lexicon=fit_lexicon(data.texts.select(rest)))
    scorer = Scorer(blind, recipe.encodings, recipe.device, AlarmSettings(threshold=1.0))
    cascades: list[LabelledCascade] = [data.cascades[row] for row in unseen if not data.labels[row]]
    peaks = []
    for cascade in cascades:
        views = [look.view for look in recipe.replay(cascade.posts, model.manifest.forecast)]
        if judged := [j.probabilities for j in scorer.score(views) if j.probabilities]:
            peaks.append(list(max(judged, key=concern).values()))
    return peaks


def _cross_fitted_peaks(
    model: Model, data: TrainingSet, part: HeldOut, replayed: Rows
) -> list[list[float]]:
    """The other non-rumors, each by direct paths that lacked its story.

    False alarms come in stories, and the few that validation holds would set the threshold by luck.
    """
    scored = part.opinions.log_posts.squeeze(1).cpu().numpy() > np.log(DEFAULT_MIN_POSTS - 0.5)
    wanted = scored & (data.labels[part.rows] == 0) & ~np.isin(part.rows, replayed)
    probabilities = model.network.calibration(part.opinions).softmax(1).cpu().numpy()[wanted]
    looks = defaultdict(list)
    for row, look in zip(part.rows[wanted], probabilities.tolist(), strict=True):
        looks[row].append(dict(zip(model.manifest.classes, look, strict=True)))
    return [list(max(own, key=concern).values()) for own in looks.values()]
