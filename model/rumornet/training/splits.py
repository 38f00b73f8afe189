"""Dividing cascades: at random, by story, or from earlier to later."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from rumornet.corpora.labelled import LabelledCascade

Rows = NDArray[np.intp]

_FEW_STORIES = 10
_LARGEST_STORY_SHARE = 0.8


def random_folds(cascades: Sequence[LabelledCascade], count: int, seed: int) -> list[Rows]:
    """The cascades' indices in each fold, with like shares of each label."""
    return _folds(StratifiedKFold(count, shuffle=True, random_state=seed), cascades, None)


def has_stories(cascades: Sequence[LabelledCascade]) -> bool:
    """False where most cascades share one story, or each has its own."""
    largest = max(Counter(cascade.story for cascade in cascades).values())
    return 1 < largest <= _LARGEST_STORY_SHARE * len(cascades)


def story_folds(cascades: Sequence[LabelledCascade], count: int, seed: int) -> list[Rows]:
    """Each story stays within one fold. Where there are few, each is a fold."""
    if not has_stories(cascades):
        return random_folds(cascades, count, seed)
    stories = np.array([cascade.story for cascade in cascades])
    distinct = np.unique(stories)
    if len(distinct) <= max(_FEW_STORIES, count):
        return [np.flatnonzero(stories == story) for story in distinct]
    return _folds(StratifiedGroupKFold(count, shuffle=True, random_state=seed), cascades, stories)


def _folds(
    splitter: StratifiedKFold, cascades: Sequence[LabelledCascade], groups: NDArray[np.str_] | None
) -> list[Rows]:
    # By label alone, one corpus's non-rumors would be heaped together to offset another's.
    labels = [f"{cascade.corpus} {cascade.label}" for cascade in cascades]
    with warnings.catch_warnings(action="ignore"):  # a rare label may miss a fold
        return [fold for _, fold in splitter.split(labels, labels, groups) if len(fold)]


def latest(cascades: Sequence[LabelledCascade], share: float) -> Rows:
    order = np.argsort([cascade.source.created_ms for cascade in cascades], kind="stable")
    return np.sort(order[-round(share * len(order)) :])


def some_stories(cascades: Sequence[LabelledCascade], share: float, seed: int) -> Rows:
    """Whole stories, drawn at random, that fill at most `share` of each corpus."""
    room = {corpus: share * size for corpus, size in Counter(c.corpus for c in cascades).items()}
    sizes: dict[str, Counter[str]] = {}
    for cascade in cascades:
        sizes.setdefault(cascade.story, Counter())[cascade.corpus] += 1
    chosen = set()
    for story in np.random.default_rng(seed).permutation(sorted(sizes)):
        if all(size <= room[corpus] for corpus, size in sizes[story].items()):
            chosen.add(story)
            for corpus, size in sizes[story].items():
                room[corpus] -= size
    return np.flatnonzero([cascade.story in chosen for cascade in cascades])
