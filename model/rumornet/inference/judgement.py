"""What the model says of one view of a cascade."""

from typing import Literal

import msgspec

from rumornet.inference.alarm import risk_of, times_odds

AbstainReason = Literal[
    "source_missing", "source_deleted", "no_source_text", "unsupported_language", "model_error"
]

_RETRACTION_ODDS = 1 / 3


class Judgement(msgspec.Struct, array_like=True, frozen=True):
    """Either probabilities by class, or the reason that there are none.

    Stored by position in mail: add fields at the end, with a default.
    """

    model: str
    classes: tuple[str, ...]
    threshold: float
    probabilities: dict[str, float] | None = None
    reason: AbstainReason | None = None
    budget: float | None = None
    """The false-alarm budget, which can raise the threshold. None where that is fixed."""
    screened: bool = False
    """Whether the screen stood in for BERT."""

    @property
    def risk(self) -> float | None:
        return None if self.probabilities is None else risk_of(self.probabilities)

    @property
    def verdict(self) -> str:
        if self.probabilities is None:
            return "abstain"
        return max(self.probabilities, key=self.probabilities.__getitem__)

    def flagged(self, was_flagged: bool) -> bool:
        if self.probabilities is None:
            return False
        bar = lowest_flagged(self.threshold) if was_flagged else self.threshold
        return risk_of(self.probabilities) > bar


def lowest_flagged(threshold: float) -> float:
    """A flag stays until the odds fall well below the threshold's, so that it cannot flap."""
    return times_odds(threshold, _RETRACTION_ODDS)
