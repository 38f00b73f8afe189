"""Learning from the texts alone, without letting a cascade see its own label."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from rumornet.text.lexicon import (
    Floats,
    Lexicon,
    ReplyCounts,
    WordCounts,
    as_stored,
    inverse_frequencies,
    tf_idf,
)
from rumornet.training.splits import Rows

_SMOOTHING_POSTS = 1.0
_MARGIN_TO_LOGIT = 3.0
_PROBE_SHRINKAGES = (10.0, 0.5)
_TOPIC_SHRINKAGE = 0.3
_REPLY_SHRINKAGE = 0.3
_MAX_TOPIC_TEXTS = 8000  # their fit is cubic


@dataclass(frozen=True)
class Texts:
    """Labelled cascades' texts, a row for each cascade."""

    counts: WordCounts
    replies: ReplyCounts
    meanings: Floats
    sentences: Floats
    one_hot: Floats
    weights: Floats

    def select(self, rows: Rows) -> Texts:
        parts = (self.meanings[rows], self.sentences[rows], self.one_hot[rows], self.weights[rows])
        return Texts(self.counts.select(rows), self.replies.select(rows), *parts)


@dataclass(frozen=True)
class Reading:
    """What a lexicon makes of some cascades."""

    frequencies: Floats
    scores: Floats
    reply_scores: Floats
    """A row for each look; the others have one for each cascade."""


def fit_lexicon(texts: Texts) -> Lexicon:
    counts, one_hot = texts.counts, texts.one_hot
    posts, classes = one_hot.shape
    # Each label counts as if it were as common as the others.
    by_label = (counts.words.T @ one_hot) * (posts / classes / np.maximum(one_hot.sum(0), 1))
    totals = by_label.sum(1, keepdims=True)
    leanings = (by_label - totals / classes) / (totals + _SMOOTHING_POSTS)
    idf = inverse_frequencies([counts.phrases, counts.letters, texts.replies.phrases])
    weights, bias = _fit_classifier(counts.tf_idf(idf), texts)
    classifiers = (
        weights,
        bias,
        _fit_probe(texts),
        _fit_topics(texts),
        _fit_replies(texts, idf[2]),
    )
    return Lexicon(as_stored(leanings), idf, *map(as_stored, classifiers))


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
    """Two ridge regressions on standardised meanings, which share their products."""
    weights, targets = texts.weights[:, None], (2 * texts.one_hot - 1) * _MARGIN_TO_LOGIT
    centre, usual = (np.average(a, 0, texts.weights) for a in (texts.meanings, targets))
    scale = texts.meanings.std(0) + 1e-3
    scaled = ((texts.meanings - centre) / scale * np.sqrt(weights)).astype(np.float32)
    products, pulls = scaled.T @ scaled, scaled.T @ ((targets - usual) * np.sqrt(weights))
    probes = []
    for shrinkage in _PROBE_SHRINKAGES:
        ridge = products + shrinkage * len(scale) * np.eye(len(scale))
        slopes = linalg.solve(ridge, pulls, assume_a="pos") / scale[:, None]
        probes.append(np.vstack([slopes, usual - centre @ slopes]))
    return np.hstack(probes)


def _fit_topics(texts: Texts) -> Floats:
    """Ridge regression with the kernel (a·b)², which unfolds into one matrix for each class."""
    rows = np.random.default_rng(0).permutation(len(texts.weights))[:_MAX_TOPIC_TEXTS]
    vectors, one_hot = texts.sentences[rows].astype(np.float32), texts.one_hot[rows]
    kernel = np.square(vectors @ vectors.T)
    kernel[np.diag_indices(len(rows))] += _TOPIC_SHRINKAGE / texts.weights[rows]
    targets = (2 * _MARGIN_TO_LOGIT * (one_hot - one_hot.mean(0))).astype(np.float32)
    pulls = linalg.cho_solve(linalg.cho_factor(kernel.T, overwrite_a=True), targets)
    return np.stack([(vectors.T * pull) @ vectors for pull in pulls.T])


def _fit_replies(texts: Texts, idf: Floats) -> Floats:
    """With no intercept, so that merely having replies says nothing."""
    weights = np.zeros((len(idf), texts.one_hot.shape[1]))
    if len(rows := np.flatnonzero(texts.replies.phrases.getnnz(1))):
        features, one_hot = tf_idf(texts.replies.phrases[rows], idf), texts.one_hot[rows]
        used = np.flatnonzero(features.getnnz(0))
        targets = one_hot - np.average(one_hot, 0, texts.weights[rows])
        ridge = Ridge(_REPLY_SHRINKAGE, fit_intercept=False, solver="sparse_cg", tol=1e-2)
        weights[used] = ridge.fit(features[:, used], targets, texts.weights[rows]).coef_.T
    return weights * 2 * _MARGIN_TO_LOGIT


def out_of_fold(texts: Texts, looks: ReplyCounts, owners: Rows, folds: list[Rows]) -> Reading:
    """Each cascade as read by a lexicon of the other folds, as a new one will be in service.

    `owners` is the cascade that each of the looks is at.
    """
    everything = np.arange(len(texts.weights))
    frequencies, scores = [], []
    reply_scores = np.empty((len(owners), texts.one_hot.shape[1] + 1), np.float32)
    for fold in folds:
        lexicon = fit_lexicon(texts.select(np.setdiff1d(everything, fold)))
        held_out, held_looks = texts.select(fold), np.flatnonzero(np.isin(owners, fold))
        frequencies.append(lexicon.frequencies(held_out.counts.words))
        scores.append(lexicon.scores(held_out.counts, held_out.meanings, held_out.sentences))
        reply_scores[held_looks] = lexicon.reply_scores(looks.select(held_looks))
    order = np.argsort(np.concatenate(folds))
    return Reading(np.concatenate(frequencies)[order], np.concatenate(scores)[order], reply_scores)
