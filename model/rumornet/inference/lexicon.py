"""What training's words say of each label. Words are hashed, so the model holds no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from rumornet.network.valve import WORDS
from rumornet.text import words

_BUCKETS = 2**18
_COUNTS: dict[str, Any] = {"n_features": _BUCKETS, "alternate_sign": False, "norm": None}
_WORDS = HashingVectorizer(tokenizer=words, token_pattern=None, binary=True, **_COUNTS)
_PHRASES = HashingVectorizer(tokenizer=words, token_pattern=None, ngram_range=(1, 2), **_COUNTS)
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **_COUNTS)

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
    def of(cls, texts: Sequence[str]) -> "WordCounts":
        return cls(_WORDS.transform(texts), _PHRASES.transform(texts), _LETTERS.transform(texts))

    def select(self, rows: Sequence[int] | NDArray[np.intp]) -> "WordCounts":
        return WordCounts(self.words[rows], self.phrases[rows], self.letters[rows])

    def tf_idf(self, idf: Floats) -> sparse.csr_matrix:
        parts = []
        for counts, part_idf in zip((self.phrases, self.letters), idf, strict=True):
            weighted = counts.copy()
            weighted.data = (1 + np.log(counts.data)) * part_idf[counts.indices]
            parts.append(normalize(weighted))
        return sparse.hstack(parts, format="csr") / np.sqrt(2)


@dataclass(frozen=True)
class Lexicon:
    leanings: Floats
    """[buckets, classes]: each label's share of a word's posts, less an even share."""
    idf: Floats
    """[2, buckets], for phrases and letters; highest for what training never saw."""
    weights: Floats
    """[2 * buckets, classes]: a linear classifier over TF-IDF."""
    bias: Floats
    probe: Floats
    """[encoder width + 1, classes]: a linear classifier over the mean encoded token."""

    def frequencies(self, counts: WordCounts) -> Floats:
        """[texts, WORDS, classes]: each text's most telling words, the strongest first."""
        result = np.zeros((counts.words.shape[0], WORDS, len(self.bias)), np.float32)
        for row, buckets in enumerate(np.split(counts.words.indices, counts.words.indptr[1:-1])):
            leanings = self.leanings[buckets]
            strongest = np.argsort(-np.square(leanings).sum(1), kind="stable")[:WORDS]
            result[row, : len(strongest)] = leanings[strongest]
        return result

    def scores(self, counts: WordCounts, meanings: Floats) -> Floats:
        """[texts, 2 * classes + 1]: each classifier's scores, then how familiar the text is."""
        present = counts.phrases.sign()
        seen = present @ (self.idf[0] < self.idf[0].max())
        familiarity = seen / np.maximum(present.getnnz(1), 1)
        margins = counts.tf_idf(self.idf) @ self.weights + self.bias
        probed = meanings @ self.probe[:-1] + self.probe[-1]
        return np.column_stack([margins, probed, familiarity]).astype(np.float32)
