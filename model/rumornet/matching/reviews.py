"""What reviews teach about cascades that nobody has reviewed.

A review says how far the model's log odds were off for one source. A Gaussian process over a
source's nearest reviews estimates the same for it. Nothing is fitted or carried over, so the result
depends only on the reviews that stand, and withdrawing one undoes it exactly.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rumornet.matching.risk import log_odds, shifted
from rumornet.matching.vectors import WIDTH, Floats, KeyedRows, packed, scales, unit, unit_blocks

REACH = 0.25
"""A review does nothing to a source that is further from it than this cosine."""

_NEIGHBOURS = 32
_SHARPNESS = 3.0
_TOPIC_VARIANCE = 0.25
_NOISE = 0.08
_REVIEWED_LOG_ODDS = 4.0
_MOST_SHIFT_A_REVIEW = 4.0
_WITNESSES = 4
_SOURCES_AT_ONCE = 256
_DENSITY_SAMPLE = 1024
_TIE_BREAK = 1e-5
_ROUNDING_SLACK = 0.005


class _Estimate(NamedTuple):
    shifts: NDArray[Any]
    variances: NDArray[Any]


class Reviews:
    """Vectors are sentence vectors, as floats or `packed`. It keeps no text."""

    def __init__(self, width: int = WIDTH) -> None:
        self._rows = KeyedRows(
            [("vector", "i1", width), ("scale", "f4"), ("error", "f4"), ("tie_break", "f8")]
        )

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, key: str, vector: ArrayLike, model_risk: float, concerning: bool) -> None:
        """Adds or replaces one verdict. `model_risk` is from before any correction.

        Each counts as a witness of its own, so a verdict on a whole story is put once.
        """
        sign = 1 if concerning else -1
        # Agreeing with a model that was surer still must not push the other way.
        error = sign * max(_REVIEWED_LOG_ODDS - sign * log_odds(model_risk), 0)
        own = packed(vector)
        tie_break = _TIE_BREAK * crc32(key.encode()) / 2**32
        self._rows.put(key, (own, scales(own), error, tie_break))

    def withdraw(self, key: str) -> bool:
        """Whether it was there."""
        return self._rows.remove(key)

    def corrected(self, vectors: ArrayLike, model_risks: Sequence[float]) -> list[float]:
        """The risks with what reviews have taught. One that no review reaches is unchanged."""
        return _shifted(model_risks, self._estimate(vectors).shifts)

    def shifts(self, vectors: ArrayLike) -> list[float]:
        """What `corrected` adds to the log odds of each, whatever its risk."""
        return [float(shift) for shift in self._estimate(vectors).shifts]

    def lessons(self, vectors: ArrayLike, model_risks: Sequence[float]) -> list[float]:
        """From 0 to 1, how much a review of each would teach about the others that are given.

        It is high where reviews have said little, many sources are alike and the risk is in doubt.
        Two copies score alike, so ask again after each review, or take one a story.
        """
        if not len(model_risks):
            return []
        shifts, variances = self._estimate(vectors)
        risks, sources = np.array(_shifted(model_risks, shifts)), np.asarray(vectors)
        sample = unit(sources[:: -(-len(sources) // _DENSITY_SAMPLE)])
        densities = [_alike(block @ sample.T).mean(1) for _, block in unit_blocks(sources)]
        doubts = 2 * np.sqrt(risks * (1 - risks))
        lessons = variances / (1 + _TOPIC_VARIANCE) * np.concatenate(densities) * doubts
        return [float(lesson) for lesson in lessons.clip(0, 1)]

    def _estimate(self, vectors: ArrayLike) -> _Estimate:
        sources = np.asarray(vectors)
        shifts, variances = np.zeros(len(sources)), np.full(len(sources), 1 + _TOPIC_VARIANCE)
        if not len(self):
            return _Estimate(shifts, variances)
        reviews = self._rows["vector"].astype(np.float32)
        for start in range(0, len(sources), _SOURCES_AT_ONCE):
            batch = packed(sources[start : start + _SOURCES_AT_ONCE])
            # Products of bytes are exact in float32, so no result depends on the order of rows.
            cosines = batch.astype(np.float32) @ reviews.T
            cosines *= self._rows["scale"]
            cosines *= scales(batch)[:, None]
            rows = np.flatnonzero(cosines.max(1) > REACH)
            shifts[start + rows], variances[start + rows] = self._solve(cosines[rows], reviews)
        return _Estimate(shifts, variances)

    def _solve(self, cosines: Floats, reviews: Floats) -> _Estimate:
        ranks, count = cosines + self._rows["tie_break"], min(_NEIGHBOURS, len(self))
        nearest = np.argpartition(ranks, -count)[:, -count:]
        nearest = np.take_along_axis(nearest, np.take_along_axis(ranks, nearest, 1).argsort(), 1)
        cosines = np.take_along_axis(cosines, nearest, 1)
        reached = cosines > REACH
        near, own = reviews[nearest], self._rows["scale"][nearest].astype(np.float64)
        among = near @ near.transpose(0, 2, 1) * own[:, :, None] * own[:, None]
        covariance = (_TOPIC_VARIANCE + _alike(among)) * reached[:, :, None] * reached[:, None]
        to_source = (_TOPIC_VARIANCE + _alike(cosines)) * reached
        shares = np.linalg.solve(covariance + _NOISE * np.eye(count), to_source[..., None])[..., 0]
        shifts = (shares * self._rows["error"][nearest]).sum(1)
        # So one review moves its own copies far and its topic little; a topic takes several.
        # Only the nearest few count, or thousands of distant reviews would add up to a flag.
        supports = ((cosines - REACH) / (1 - REACH)) ** 2 * reached
        most = _MOST_SHIFT_A_REVIEW * supports[:, -_WITNESSES:].sum(1)
        return _Estimate(
            shifts.clip(-most, most), 1 + _TOPIC_VARIANCE - (shares * to_source).sum(1)
        )


def within_reach(review: ArrayLike, vectors: NDArray[Any]) -> NDArray[np.intp]:
    """The rows of `vectors` whose risk can change when this review is put or withdrawn."""
    cosines = [block @ unit(review) for _, block in unit_blocks(vectors)]
    return np.flatnonzero(np.concatenate([[], *cosines]) > REACH - _ROUNDING_SLACK)


def _alike(cosines: NDArray[Any]) -> NDArray[Any]:
    alike: NDArray[Any] = np.exp(_SHARPNESS * (cosines - 1))
    return alike


def _shifted(risks: Sequence[float], shifts: NDArray[Any]) -> list[float]:
    pairs = zip(risks, shifts.tolist(), strict=True)
    return [shifted(risk, shift) for risk, shift in pairs]
