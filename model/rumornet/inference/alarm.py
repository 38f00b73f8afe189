"""From the model's probabilities to the operator's: their share of rumors, and their threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rumornet.bundle.manifest import Manifest
from rumornet.errors import ModelError

DEFAULT_FALSE_ALARM_BUDGET = 0.01
CONCERNING = ("false", "unverified", "rumor")


@dataclass(frozen=True)
class AlarmSettings:
    false_alarm_budget: float = DEFAULT_FALSE_ALARM_BUDGET
    """The share of non-rumors that may be flagged at any of their looks."""
    rumor_share: float | None = None
    """Of the cascades that get scored. None keeps the model's own."""
    threshold: float | None = None
    """A fixed threshold, in place of the one that follows the budget."""


def risk_of(probabilities: dict[str, float]) -> float:
    """The probability of a rumor that is not known to be true."""
    return sum(probabilities.get(name, 0.0) for name in CONCERNING)


def rumor_weight(share: float, wanted: float | None) -> float:
    """How much more each rumor must count for their share to become `wanted`."""
    return _odds(wanted) / _odds(share) if wanted else 1.0


def times_odds(chance: float, factor: float) -> float:
    """The chance whose odds are `factor` times this one's."""
    return chance * factor / (chance * factor + 1 - chance)


class Alarm:
    def __init__(self, manifest: Manifest, settings: AlarmSettings) -> None:
        self._classes = manifest.classes
        wanted = settings.rumor_share or manifest.stream_rumor_share
        self._rumor_weight = rumor_weight(manifest.rumor_share, wanted)
        self.budget = None if settings.threshold else settings.false_alarm_budget
        self.threshold = settings.threshold or self._spend(manifest, settings.false_alarm_budget)

    def probabilities(self, row: Sequence[float]) -> dict[str, float]:
        weighted = [row[0], *(value * self._rumor_weight for value in row[1:])]
        total = sum(weighted)
        return {name: value / total for name, value in zip(self._classes, weighted, strict=True)}

    def _spend(self, manifest: Manifest, budget: float) -> float:
        """The conformal threshold: a new non-rumor passes it with a chance of at most `budget`.

        With too few held-out non-rumors to resolve the budget, it is the highest of them.
        """
        peaks = sorted(risk_of(self.probabilities(row)) for row in manifest.non_rumor_peaks)
        if not peaks:
            raise ModelError("this model saw no non-rumor to set its alarm by: give --threshold")
        rank = min(math.ceil((len(peaks) + 1) * (1 - budget)), len(peaks))
        return peaks[max(rank, 1) - 1]


def _odds(share: float) -> float:
    return share / (1 - share)
