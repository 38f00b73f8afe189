"""Texts as counts of hashed words and runs of letters, for a whole batch at once.

The counts are exactly those of scikit-learn's HashingVectorizer, which a test holds them to. That
makes a string of each run, and so takes longer than BERT does on a GPU.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rumornet.text.words import words

BUCKETS = 2**18
_RUN_LENGTHS = np.arange(2, 6)
_LOW_BYTES = np.array([0, 0xFF, 0xFFFF, 0xFFFFFF], np.uint32)

Ints = NDArray[np.intp]
Hashes = NDArray[np.uint32]


class _Joined:
    """Every text's words in one line of UTF-8, with a space on each side of each."""

    def __init__(self, texts: Sequence[list[str]]) -> None:
        line = " ".join(["", *chain.from_iterable(texts), ""]).encode()
        self.bytes = np.frombuffer(line, np.uint8)
        self.spaces = np.flatnonzero(self.bytes == ord(" "))
        self.owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        self._texts = len(texts)
        self._blocks = np.ndarray(len(line) + 1, "<u4", line + bytes(4), strides=[1]).copy()

    def count(self, owners: Ints, starts: Ints, ends: Ints) -> sparse.csr_matrix:
        """[texts, BUCKETS], from stretches of the line."""
        hashes = _murmur3(self._blocks, starts, ends - starts)
        buckets = np.abs(hashes.view(np.int32)) % BUCKETS
        cells, counts = np.unique(owners * BUCKETS + buckets, return_counts=True)
        rows = np.searchsorted(cells, np.arange(self._texts + 1) * BUCKETS)
        parts = counts.astype(np.float64), (cells % BUCKETS).astype(np.int32), rows.astype(np.int32)
        return sparse.csr_matrix(parts, (self._texts, BUCKETS))


def word_counts(texts: Sequence[str], with_pairs: bool) -> sparse.csr_matrix:
    joined = _Joined([words(text) for text in texts])
    owners = joined.owners
    firsts = lasts = np.arange(len(owners))
    if with_pairs:
        pairs = np.flatnonzero(owners[:-1] == owners[1:])
        firsts, lasts = np.concatenate([firsts, pairs]), np.concatenate([lasts, pairs + 1])
    return joined.count(owners[firsts], joined.spaces[firsts] + 1, joined.spaces[lasts + 1])


def letter_counts(texts: Sequence[str]) -> sparse.csr_matrix:
    """Runs of two to five characters, within a word and the spaces round it."""
    joined = _Joined([text.lower().split() for text in texts])
    characters = np.flatnonzero(joined.bytes & 0xC0 != 0x80)
    spaces = np.searchsorted(characters, joined.spaces)
    word_at = np.repeat(np.arange(len(joined.owners)), np.diff(spaces))
    room = spaces[word_at + 1] + 1 - np.arange(len(word_at))
    kinds, firsts = np.nonzero(_RUN_LENGTHS[:, None] <= room)
    ends = np.append(characters, len(joined.bytes))[firsts + _RUN_LENGTHS[kinds]]
    return joined.count(joined.owners[word_at][firsts], characters[firsts], ends)


def _murmur3(blocks: Hashes, starts: Ints, lengths: Ints) -> Hashes:
    """MurmurHash3, 32 bits, seed 0. `blocks` has the four bytes that start at each place."""
    hashes, scrambled = np.zeros(len(starts), np.uint32), _scramble(blocks)
    unfinished, done = np.flatnonzero(lengths >= 4), 0
    while len(unfinished):
        mixed = hashes[unfinished] ^ scrambled[starts[unfinished] + done]
        hashes[unfinished] = _rotate(mixed, 13) * 5 + 0xE6546B64
        done += 4
        unfinished = unfinished[lengths[unfinished] >= done + 4]
    hashes ^= _scramble(blocks[starts + (lengths & ~3)] & _LOW_BYTES[lengths & 3])
    hashes ^= lengths.astype(np.uint32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        hashes ^= hashes >> shift
        hashes *= factor
    return hashes


def _scramble(blocks: Hashes) -> Hashes:
    return _rotate(blocks * 0xCC9E2D51, 15) * 0x1B873593


def _rotate(values: Hashes, bits: int) -> Hashes:
    return (values << bits | values >> (32 - bits)).view(np.uint32)
