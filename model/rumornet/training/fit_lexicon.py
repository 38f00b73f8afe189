"""Counting words by label, without letting a post see its own label in the counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVC

from rumornet.inference.lexicon import Floats, Lexicon, WordCounts

_SMOOTHING_POSTS = 1.0
_MARGIN_TO_LOGIT = 3.0


@dataclass(frozen=True)
class WordEvidence:
    """The lexicon's reading of some texts, a row for each."""

    frequencies: Floats
    scores: Floats


def fit_lexicon(counts: WordCounts, labels: NDArray[np.int64], classes: int) -> Lexicon:
    one_hot = np.eye(classes)[labels]
    by_label = counts.words.T @ one_hot
    # Each label counts as if it were as common as the others.
    by_label *= len(labels) / classes / np.maximum(one_hot.sum(0), 1)
    totals = by_label.sum(1, keepdims=True)
    leanings = (by_label - totals / classes) / (totals + _SMOOTHING_POSTS)
    posts_with = np.stack([counts.phrases.getnnz(0), counts.letters.getnnz(0)])
    idf = _as_stored(np.log((1 + len(labels)) / (1 + posts_with)) + 1)
    weights, bias = _fit_classifier(counts.tf_idf(idf), one_hot)
    return Lexicon(_as_stored(leanings), idf, _as_stored(weights), _as_stored(bias))


def _fit_classifier(features: sparse.csr_matrix, one_hot: Floats) -> tuple[Floats, Floats]:
    weights = np.zeros((features.shape[1], one_hot.shape[1]))
    bias = np.full(one_hot.shape[1], -1.0)
    used = np.flatnonzero(features.getnnz(0))
    features = features[:, used]
    for label, is_label in enumerate(one_hot.T):
        if 0 < is_label.sum() < len(is_label):
            machine = LinearSVC(C=3.0, tol=1e-2, random_state=0).fit(features, is_label)
            weights[used, label], bias[label] = machine.coef_[0], machine.intercept_[0]
    return weights * _MARGIN_TO_LOGIT, bias * _MARGIN_TO_LOGIT


def _as_stored(values: Floats) -> Floats:
    """Rounded as the bundle will round them, so that a saved model is the one measured."""
    return values.astype(np.float16).astype(np.float32)


def out_of_fold(
    counts: WordCounts, labels: NDArray[np.int64], classes: int, folds: list[NDArray[np.intp]]
) -> WordEvidence:
    """Each text as read by a lexicon of the other folds, as a new text will be in service."""
    everything = np.arange(len(labels))
    frequencies, scores = [], []
    for fold in folds:
        rest = np.setdiff1d(everything, fold)
        lexicon = fit_lexicon(counts.select(rest), labels[rest], classes)
        held_out = counts.select(fold)
        frequencies.append(lexicon.frequencies(held_out))
        scores.append(lexicon.scores(held_out))
    order = np.argsort(np.concatenate(folds))
    return WordEvidence(np.concatenate(frequencies)[order], np.concatenate(scores)[order])
