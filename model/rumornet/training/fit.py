"""From labelled cascades to a whole model."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from rumornet.bundle.manifest import DEFAULT_MODEL, FORMAT_VERSION, Manifest, read_manifest
from rumornet.bundle.reader import load_reader
from rumornet.bundle.weights import Model, untrained_network
from rumornet.cascade.checkpoints import DEFAULT_MIN_POSTS
from rumornet.cascade.replay import Replay
from rumornet.corpora.labelled import LabelledCascade
from rumornet.encoders.reader import Reader
from rumornet.inference.alarm import AlarmSettings, risk_of
from rumornet.inference.scorer import Scorer
from rumornet.network.shape import NetworkShape
from rumornet.text.language import learn_writing, reason_to_abstain
from rumornet.text.writing import ENGLISH
from rumornet.training.encodings import Encodings
from rumornet.training.examples import Example, with_borrowed_spreads
from rumornet.training.fit_calibration import HeldOut, fit_calibration
from rumornet.training.fit_direct import fit_direct
from rumornet.training.fit_forecast import fit_forecast
from rumornet.training.fit_lexicon import fit_lexicon
from rumornet.training.fit_network import Validation, fit_network
from rumornet.training.fit_screen import with_screen
from rumornet.training.splits import Rows, random_folds, some_stories
from rumornet.training.training_set import TrainingSet

_NEW_STORY_VALIDATION_SHARE = 0.15
_VALIDATION_FOLDS = 10
_ENOUGH_ORDINARY_POSTS = 1000
_LANGUAGE_SAMPLE = 500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    classes: tuple[str, ...]
    encodings: Encodings
    reader: Reader | None
    replay: Replay
    device: torch.device
    epochs: int
    seed: int
    shape: NetworkShape = field(default_factory=NetworkShape)
    stream_rumor_share: float | None = None


def choose_reader(folder: Path, cascades: Sequence[LabelledCascade]) -> Reader | None:
    """A reader knows only English, so a model for other posts goes without."""
    sample = cascades[:: len(cascades) // _LANGUAGE_SAMPLE + 1]
    reasons = [reason_to_abstain(cascade.source.text, ENGLISH) for cascade in sample]
    if reasons.count("unsupported_language") < len(reasons) / 2:
        return load_reader(folder)
    log.info("Most of these posts are not English, so the model will not read claims or stances")
    return None


def fit_model(examples: Sequence[Example], recipe: Recipe) -> Model:
    seed, encodings = recipe.seed, recipe.encodings
    data = TrainingSet(
        with_borrowed_spreads(examples, seed), encodings, recipe.reader, recipe.classes, seed
    )
    validation = Validation(
        new_stories=some_stories(data.cascades, _NEW_STORY_VALIDATION_SHARE, seed),
        known_stories=random_folds(data.cascades, _VALIDATION_FOLDS, seed + 1)[0],
    )
    if spreading := [cascade for cascade in data.cascades if cascade.real_spread]:
        forecast = fit_forecast(spreading, seed)
    else:
        forecast = read_manifest(DEFAULT_MODEL).forecast
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        classes=recipe.classes,
        rumor_share=float(np.mean(data.labels > 0)),
        stream_rumor_share=recipe.stream_rumor_share,
        writing=learn_writing([example.text for example in examples]),
        encoder=encodings.spec,
        encoder_width=encodings.width,
        shape=recipe.shape,
        forecast=forecast,
    )
    torch.manual_seed(seed)
    untrained = untrained_network(manifest, recipe.reader).to(recipe.device)
    if not any(example.stages[-1].replies for example in examples):
        untrained.ignore_replies()
    direct = fit_direct(untrained, data, seed)
    network, validated = fit_network(untrained, data, validation, recipe.epochs, seed)
    fit_calibration(network.calibration, data, [*direct, *validated])
    model = Model(manifest, network, fit_lexicon(data.texts), recipe.reader)
    unseen = validation.new_stories if len(validation.new_stories) else validation.known_stories
    calm = _threshold_setters(data)
    peaks = _replayed_peaks(model, data, unseen, np.intersect1d(calm, unseen), recipe)
    for part in direct:
        if part.as_new_story:
            peaks += _cross_fitted_peaks(model, part, np.setdiff1d(calm, unseen))
    peaks = sorted([round(value, 4) for value in peak] for peak in peaks)
    model = replace(model, manifest=msgspec.structs.replace(manifest, non_rumor_peaks=peaks))
    return with_screen(model, [example.text for example in examples], encodings, recipe.device)


def _threshold_setters(data: TrainingSet) -> Rows:
    """Ordinary posts, where there are enough: other non-rumors are more like rumors than most."""
    ordinary = np.flatnonzero([cascade.ordinary for cascade in data.cascades])
    return ordinary if len(ordinary) >= _ENOUGH_ORDINARY_POSTS else np.flatnonzero(data.labels == 0)


def _replayed_peaks(
    model: Model, data: TrainingSet, unseen: Rows, replayed: Rows, recipe: Recipe
) -> list[list[float]]:
    """Replay the held-out non-rumors live, by a lexicon that has not seen them either."""
    rest = np.setdiff1d(np.arange(len(data.labels)), unseen)
    blind = replace(model, lexicon=fit_lexicon(data.texts.select(rest)))
    scorer = Scorer(blind, recipe.encodings, recipe.device, AlarmSettings(threshold=1.0))
    peaks = []
    for cascade in (data.cascades[row] for row in replayed):
        views = [look.view for look in recipe.replay(cascade.posts, model.manifest.forecast)]
        if judged := [j.probabilities for j in scorer.score(views) if j.probabilities]:
            peaks.append(list(max(judged, key=risk_of).values()))
    return peaks


def _cross_fitted_peaks(model: Model, part: HeldOut, rows: Rows) -> list[list[float]]:
    """The other non-rumors, each by direct paths that lacked its story.

    False alarms come in stories, and the few that validation holds would set the threshold by luck.
    """
    scored = part.opinions.log_posts.squeeze(1).cpu().numpy() > np.log(DEFAULT_MIN_POSTS - 0.5)
    wanted = scored & np.isin(part.rows, rows)
    probabilities = model.network.calibration(part.opinions).softmax(1).cpu().numpy()[wanted]
    looks = defaultdict(list)
    for row, look in zip(part.rows[wanted], probabilities.tolist(), strict=True):
        looks[row].append(dict(zip(model.manifest.classes, look, strict=True)))
    return [list(max(own, key=risk_of).values()) for own in looks.values()]
