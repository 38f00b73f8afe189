"""How rare each word is, and whether it is a name. Words are hashed, so it holds no text."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rumornet.matching.terms import BUCKETS, Term, Wording

_RARITY_STEPS = 127
_NAME_BIT = 128
_NAME_SHARE = 0.7


@dataclass(frozen=True)
class Vocabulary:
    table: bytes
    """A byte for each bucket: a bit for a name, and seven for rarity."""

    @classmethod
    def learn(cls, wordings: Iterable[Wording]) -> Vocabulary:
        """A word that was never seen in lower case counts as a name."""
        texts, capitals, lower = np.zeros((3, BUCKETS))
        for wording in wordings:
            texts[list({term.bucket for term in wording.terms})] += 1
            for term in wording.terms:
                if term.capital is not None:
                    (capitals if term.capital else lower)[term.bucket] += 1
        most = 10 * texts.max()
        rarity = np.log(most / (texts + 2)) / np.log(most / 2)
        names = capitals >= _NAME_SHARE * (capitals + lower)
        return cls((np.rint(rarity * _RARITY_STEPS) + _NAME_BIT * names).astype("u1").tobytes())

    def rarity(self, bucket: int) -> float:
        """From about 0.2 for the commonest word to 1 for one that was never seen."""
        return (self.table[bucket] & _RARITY_STEPS) / _RARITY_STEPS

    def rarities(self) -> np.ndarray:
        """Of every bucket."""
        return (np.frombuffer(self.table, np.uint8) & _RARITY_STEPS) / np.float32(_RARITY_STEPS)

    def is_name(self, term: Term) -> bool:
        return self.table[term.bucket] >= _NAME_BIT if term.capital is None else term.capital
