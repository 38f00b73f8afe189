"""Learning from the source texts alone, without letting a post see its own label."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from rumornet.inference.lexicon import Floats, Lexicon, WordCounts
from rumornet.training.splits import Rows

_SMOOTHING_POSTS = 1.0
_MARGIN_TO_LOGIT = 3.0
_PROBE_SHRINKAGE = 10.0


@dataclass(frozen=True)
class Texts:
    """Labelled source texts, a row for each."""

    counts: WordCounts
    meanings: Floats
    one_hot: Floats
    weights: Floats

    def select(self, rows: Rows) -> "Texts":
        parts = (self.meanings[rows], self.one_hot[rows], self.weights[rows])
        return Texts(self.counts.select(rows), *parts)


@dataclass(frozen=True)
class Reading:
    """What a lexicon makes of some texts, a row for each."""

    frequencies: Floats
    scores: Floats


def fit_lexicon(texts: Texts) -> Lexicon:
    counts, one_hot = texts.counts, texts.one_hot
    posts, classes = one_hot.shape
    # Each label counts as if it were as common as the others.
    by_label = (counts.words.T @ one_hot) * (posts / classes / np.maximum(one_hot.sum(0), 1))
    totals = by_label.sum(1, keepdims=True)
    leanings = (by_label - totals / classes) / (totals + _SMOOTHING_POSTS)
    posts_with = np.stack([counts.phrases.getnnz(0), counts.letters.getnnz(0)])
    idf = _as_stored(np.log((1 + posts) / (1 + posts_with)) + 1)
    weights, bias = _fit_classifier(counts.tf_idf(idf), texts)
    return Lexicon(_as_stored(leanings), idf, *map(_as_stored, (weights, bias, _fit_probe(texts))))


def _fit_classifier(features: sparse.csr_matrix, texts: Texts) -> tuple[Floats, Floats]:
    weights = np.zeros((features.shape[1], texts.one_hot.shape[1]))
    bias = np.full(texts.one_hot.shape[1], -1.0)
    used = np.flatnonzero(features.getnnz(0))
    features = features[:, used]
    for label, is_label in enumerate(texts.one_hot.T):
        if 0 < is_label.sum() < len(is_label):
            machine = LinearSVC(C=3.0, tol=1e-2, random_state=0)
            machine.fit(features, is_label, sample_weight=texts.weights)
            weights[used, label], bias[label] = machine.coef_[0], machine.intercept_[0]
    return weights * _MARGIN_TO_LOGIT, bias * _MARGIN_TO_LOGIT


def _fit_probe(texts: Texts) -> Floats:
    ridge = Ridge(alpha=_PROBE_SHRINKAGE * float(texts.meanings.var(0).sum()) + 1e-6)
    ridge.fit(texts.meanings, 2 * texts.one_hot - 1, sample_weight=texts.weights)
    probe: Floats = np.vstack([ridge.coef_.T, ridge.intercept_]) * _MARGIN_TO_LOGIT
    return probe


def _as_stored(values: Floats) -> Floats:
    """Rounded as the bundle will round them, so that a saved model is the one measured."""
    return values.astype(np.float16).astype(np.float32)


def out_of_fold(texts: Texts, folds: list[Rows]) -> Reading:
    """Each text as read by a lexicon of the other folds, as a new text will be in service."""
    everything = np.arange(len(texts.weights))
    frequencies, scores = [], []
    for fold in folds:
        lexicon = fit_lexicon(texts.select(np.setdiff1d(everything, fold)))
        held_out = texts.select(fold)
        frequencies.append(lexicon.frequencies(held_out.counts))
        scores.append(lexicon.scores(held_out.counts, held_out.meanings))
    order = np.argsort(np.concatenate(folds))
    return Reading(np.concatenate(frequencies)[order], np.concatenate(scores)[order])
