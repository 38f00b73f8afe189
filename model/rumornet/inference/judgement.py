"""What the model says of one view of a cascade."""

from typing import Literal

import msgspec

AbstainReason = Literal["source_missing", "no_source_text", "unsupported_language"]


class Judgement(msgspec.Struct, array_like=True, frozen=True):
    """Either probabilities by class, or the reason that there are none."""

    model: str
    probabilities: dict[str, float] | None = None
    reason: AbstainReason | None = None

    @property
    def verdict(self) -> str:
        if self.probabilities is None:
            return "abstain"
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def concern(self) -> float | None:
        """The probability of a rumor that is not known to be true."""
        if self.probabilities is None:
            return None
        return sum(self.probabilities.get(name, 0.0) for name in ("false", "unverified", "rumor"))
