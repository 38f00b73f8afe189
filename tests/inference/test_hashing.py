"""Every model's weights depend on the buckets that scikit-learn gave its words."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer

from rumornet.text.lexicon import WordCounts
from rumornet.text.words import words

COUNTS = {"n_features": 2**18, "alternate_sign": False, "norm": None}
BY_WORD = {"tokenizer": words, "token_pattern": None, **COUNTS}
REFERENCES = {
    "words": HashingVectorizer(binary=True, **BY_WORD),
    "phrases": HashingVectorizer(ngram_range=(1, 2), **BY_WORD),
    "letters": HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **COUNTS),
}


@given(st.lists(st.text() | st.text("ab İΣé虚\N{SHARK}\t\xa0\0."), min_size=1, max_size=6))
@example(["", "The ferry has sunk, the ferry", " ", "a", "long" * 500, ""])
def test_the_counts_are_scikit_learns(texts):
    counts = WordCounts.of(texts)
    for kind, reference in REFERENCES.items():
        found, expected = getattr(counts, kind), reference.transform(texts)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        for part in ("indptr", "indices", "data"):
            assert np.array_equal(getattr(found, part), getattr(expected, part))
