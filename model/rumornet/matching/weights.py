"""The fitted numbers behind claim matching. `python -m benchmarks.fit_matching` makes them."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rumornet.matching.risk import chance
from rumornet.matching.vocabulary import Vocabulary

WEIGHTS_FILE = "weights.npz"
PHRASING_STEP = 1 / 32
# So that neither an everyday tone nor padding can outweigh what the two texts share.
_TONE_LIMITS = (-3.5, 1.0)


@dataclass(frozen=True, eq=False)
class Weights:
    words: NDArray[np.uint8]
    """The vocabulary's table."""
    phrasing: NDArray[np.int16]
    """By bucket, in steps: how much more a word or pair is used in claims than in other posts."""
    phrasing_bias: NDArray[Any]
    pair: NDArray[Any]
    """For each number of `likeness`, then for the source's tone, and then the bias."""
    meaning: NDArray[Any]
    """For the source's vector."""
    sizes: NDArray[Any]
    """The numbers of claims that the next three were fitted at."""
    slopes: NDArray[Any]
    offsets: NDArray[Any]
    bars: NDArray[Any]
    """The least score of a sure match."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words.tobytes())

    def tone(self, phrasing: list[int]) -> float:
        """The log odds that a post so phrased makes a claim at all."""
        total = self.phrasing[phrasing].sum() * PHRASING_STEP
        return limited_tone(total / max(len(phrasing), 1) ** 0.5 + self.phrasing_bias)

    def confidence(self, score: float, claims: int) -> float:
        log_odds = self._at(claims, self.slopes) * score + self._at(claims, self.offsets)
        return chance(log_odds)

    def bar(self, claims: int) -> float:
        return self._at(claims, self.bars)

    def write(self, file: IO[bytes]) -> None:
        np.savez_compressed(file, **{part.name: getattr(self, part.name) for part in fields(self)})

    def _at(self, claims: int, values: NDArray[Any]) -> float:
        return float(np.interp(np.log(claims), np.log(self.sizes), values))


def limited_tone(log_odds: float) -> float:
    return float(min(max(log_odds, _TONE_LIMITS[0]), _TONE_LIMITS[1]))


@cache
def bundled_weights() -> Weights:
    with (files("rumornet.matching") / WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        return Weights(**stored)
