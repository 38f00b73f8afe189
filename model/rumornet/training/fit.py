"""From labelled cascades to a whole model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from rumornet.corpora.labelled import LabelledCascade
from rumornet.errors import CorpusError
from rumornet.inference.bundle import Model
from rumornet.inference.lexicon import WordCounts
from rumornet.inference.manifest import (
    FORMAT_VERSION,
    FOUR_CLASSES,
    TWO_CLASSES,
    EncoderSpec,
    Manifest,
    NetworkShape,
)
from rumornet.text import main_script
from rumornet.training.examples import Example
from rumornet.training.fit_forecast import fit_forecast
from rumornet.training.fit_lexicon import fit_lexicon, out_of_fold
from rumornet.training.fit_network import TrainingSet, fit_network
from rumornet.training.splits import make_folds

MIN_CASCADES_PER_CLASS = 10
_LEXICON_FOLDS = 10
_VALIDATION_FOLDS = 7
_MIN_SCRIPT_SHARE = 0.01


@dataclass(frozen=True)
class Recipe:
    encoder: EncoderSpec
    device: torch.device
    epochs: int
    seed: int


def classes_of(cascades: Sequence[LabelledCascade]) -> tuple[str, ...]:
    counts = Counter(cascade.label for cascade in cascades)
    for known in (TWO_CLASSES, FOUR_CLASSES):
        if set(counts) <= set(known):
            break
    else:
        raise CorpusError(
            f"the labels are {', '.join(sorted(counts))}; they must all be among "
            f"{', '.join(FOUR_CLASSES)}, or among {', '.join(TWO_CLASSES)}"
        )
    enough = [label for label in known if counts[label] >= MIN_CASCADES_PER_CLASS]
    if len(enough) < 2:
        found = ", ".join(f"{counts[label]} {label}" for label in known)
        raise CorpusError(
            f"too few examples ({found}): two labels need {MIN_CASCADES_PER_CLASS} cascades each"
        )
    return known


def fit_model(examples: Sequence[Example], classes: tuple[str, ...], recipe: Recipe) -> Model:
    cascades = [example.cascade for example in examples]
    labels = np.array([classes.index(cascade.label) for cascade in cascades])
    counts = WordCounts.of([example.text for example in examples])
    seed = recipe.seed
    words = out_of_fold(counts, labels, len(classes), make_folds(cascades, _LEXICON_FOLDS, seed))
    validation = make_folds(cascades, _VALIDATION_FOLDS, seed + 1)[0]
    shape = NetworkShape(len(classes), examples[0].encoder_width)
    network = fit_network(
        TrainingSet(examples, labels, words),
        validation,
        shape,
        epochs=recipe.epochs,
        seed=seed,
        device=recipe.device,
    )
    scripts = Counter(main_script(example.text) for example in examples)
    common = [s for s, count in scripts.items() if s and count >= _MIN_SCRIPT_SHARE * len(examples)]
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        version="unsaved",
        weights_sha256="",
        classes=classes,
        scripts=tuple(sorted(common)),
        encoder=recipe.encoder,
        shape=shape,
        forecast=fit_forecast(cascades, seed),
    )
    return Model(manifest, network, fit_lexicon(counts, labels, len(classes)))
