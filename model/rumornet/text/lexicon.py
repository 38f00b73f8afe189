"""What training's words say of each label. Words are hashed, so the model holds no text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from rumornet.text.hashing import letter_counts, word_counts

WORDS = 16
"""How many of a text's words the frequency valve is given."""

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class WordCounts:
    """Sparse, with a row for each text."""

    words: sparse.csr_matrix
    phrases: sparse.csr_matrix
    """Words and pairs of words."""
    letters: sparse.csr_matrix
    """Runs of two to five letters."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> WordCounts:
        present = word_counts(texts, with_pairs=False).sign()
        return cls(present, word_counts(texts, with_pairs=True), letter_counts(texts))

    def select(self, rows: Sequence[int] | NDArray[np.intp]) -> WordCounts:
        return WordCounts(self.words[rows], self.phrases[rows], self.letters[rows])

    def joined(self) -> sparse.csr_matrix:
        return sparse.hstack([self.phrases, self.letters], format="csr")

    def tf_idf(self, idf: Floats) -> sparse.csr_matrix:
        parts = [tf_idf(self.phrases, idf[0]), tf_idf(self.letters, idf[1])]
        return sparse.hstack(parts, format="csr") / np.sqrt(2)


@dataclass(frozen=True)
class ReplyCounts:
    """A row for each look at a cascade."""

    phrases: sparse.csr_matrix
    """The words and pairs of words in its distinct replies."""
    replies: Floats
    """How many of those there are."""

    @classmethod
    def of(cls, looks: Sequence[Collection[str]]) -> ReplyCounts:
        rows: dict[str, int] = {}
        held = [sorted({rows.setdefault(text, len(rows)) for text in texts}) for texts in looks]
        sizes = np.array([len(columns) for columns in held])
        columns = [column for look in held for column in look]
        holds = sparse.csr_matrix(
            (np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]), (len(looks), len(rows) + 1)
        )
        phrases = word_counts([*rows, ""], with_pairs=True)
        return cls(holds @ phrases, sizes.astype(np.float32))

    def select(self, rows: NDArray[np.intp]) -> ReplyCounts:
        return ReplyCounts(self.phrases[rows], self.replies[rows])


def inverse_frequencies(parts: Sequence[sparse.csr_matrix]) -> Floats:
    """[parts, buckets]"""
    texts_with = np.stack([part.getnnz(0) for part in parts])
    return as_stored(np.log((1 + parts[0].shape[0]) / (1 + texts_with)) + 1)


def as_stored(values: Floats) -> Floats:
    """Rounded as the bundle will round them, so that a saved model is the one measured."""
    return values.astype(np.float16).astype(np.float32)


def tf_idf(counts: sparse.csr_matrix, idf: Floats) -> sparse.csr_matrix:
    weighted = counts.copy()
    weighted.data = (1 + np.log(counts.data)) * idf[counts.indices]
    inplace_csr_row_normalize_l2(weighted)  # `normalize` spends longer checking its input
    return weighted


@dataclass(frozen=True)
class Lexicon:
    leanings: Floats
    """[buckets, classes]: each label's share of a word's posts, less an even share."""
    idf: Floats
    """[3, buckets], for phrases, letters and replies; highest for what training never saw."""
    weights: Floats
    """[2 * buckets, classes]: a linear classifier over TF-IDF."""
    bias: Floats
    probe: Floats
    """[meanings' width + 1, 2 * classes]: two linear classifiers over the encoded text.

    The broad one is shrunk hard, to suit new stories. The close one fits those that training saw.
    Format 1 has only the first.
    """
    topics: Floats
    """[classes, sentence width, sentence width]: a quadratic classifier over the sentence vector.

    It can single out each story that training saw, as no linear one can, and keeps no post.
    """
    reply_weights: Floats
    """[buckets, classes]: a linear classifier over the TF-IDF of a cascade's replies."""

    @cached_property
    def _seen(self) -> Floats:
        seen: Floats = (self.idf[0] < self.idf[0].max()).astype(np.float64)
        return seen

    def frequencies(self, words: sparse.csr_matrix) -> Floats:
        """[texts, WORDS, classes]: each text's most telling words, the strongest first."""
        result = np.zeros((words.shape[0], WORDS, len(self.bias)), np.float32)
        for row, buckets in enumerate(np.split(words.indices, words.indptr[1:-1])):
            leanings = self.leanings[buckets]
            strongest = np.argsort(-np.square(leanings).sum(1), kind="stable")[:WORDS]
            result[row, : len(strongest)] = leanings[strongest]
        return result

    def scores(self, counts: WordCounts, meanings: Floats, sentences: Floats) -> Floats:
        """Each classifier's scores, then how familiar the text is."""
        present = counts.phrases.sign()
        seen = present @ self._seen
        familiarity = seen / np.maximum(present.getnnz(1), 1)
        margins = counts.tf_idf(self.idf).astype(np.float32) @ self.weights + self.bias
        probed = meanings @ self.probe[:-1] + self.probe[-1]
        topical = (sentences @ self.topics * sentences).sum(2).T
        return np.column_stack([margins, probed, topical, familiarity]).astype(np.float32)

    def scores_from_tokens(self, mean_tokens: Floats, width: int) -> Floats:
        """[texts, width]: what the mean tokens add to `scores` that had zeros in their place."""
        probed = mean_tokens @ self.probe[: mean_tokens.shape[1]]
        before = len(self.bias)
        return np.pad(probed, ((0, 0), (before, width - before - probed.shape[1])))

    def reply_scores(self, counts: ReplyCounts) -> Floats:
        """[looks, classes + 1]: the scores, all 0 without replies, then how many there were."""
        margins = tf_idf(counts.phrases, self.idf[2]).astype(np.float32) @ self.reply_weights
        return np.column_stack([margins, np.log1p(counts.replies) / 2]).astype(np.float32)
