"""Dividing cascades into folds with like shares of each label."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from rumornet.corpora.labelled import LabelledCascade


def make_folds(
    cascades: Sequence[LabelledCascade], count: int, seed: int, *, by_story: bool = False
) -> list[NDArray[np.intp]]:
    """The cascades' indices in each fold. `by_story` keeps each story within one fold."""
    labels = [cascade.label for cascade in cascades]
    stories = [cascade.story for cascade in cascades] if by_story else None
    splitter = StratifiedGroupKFold if by_story else StratifiedKFold
    with warnings.catch_warnings(action="ignore"):  # a rare label may miss a fold
        splits = splitter(count, shuffle=True, random_state=seed).split(labels, labels, stories)
        return [fold for _, fold in splits if len(fold)]
