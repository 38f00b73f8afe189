"""Arithmetic on risks. Nothing here needs numpy."""

import math
from collections.abc import Iterable

_SURE = 1e-4


def log_odds(risk: float) -> float:
    risk = min(max(risk, _SURE), 1 - _SURE)
    return math.log(risk / (1 - risk))


def chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def shifted(risk: float, shift: float) -> float:
    """With `shift` added to its log odds."""
    return chance(log_odds(risk) + shift) if shift else risk


def pooled_risk(risks: Iterable[float | None]) -> float | None:
    """A story's risk from its cascades'. None where the model abstained on them all.

    It is the mean of their log odds. A sum would count each copy of one text as new evidence, and
    flag any story that is told often enough.
    """
    known = [log_odds(risk) for risk in risks if risk is not None]
    return chance(math.fsum(known) / len(known)) if known else None
