"""The figures of one run. An abstention or a missing alert counts as wrong."""

from collections.abc import Collection, Sequence

import msgspec
import numpy as np
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score

from rumornet.cascade.checkpoints import DEFAULT_CHECKPOINTS
from rumornet.evaluation import reviewing
from rumornet.evaluation.outcomes import (
    BUDGETS,
    FORECAST_AT_POSTS,
    LiveOutcome,
    Outcome,
    Probabilities,
)
from rumornet.inference.alarm import CONCERNING, risk_of

ABSTAIN = "abstain"
RUMOR_SHARE_OF_A_STREAM = 0.01
_BINS = 10

Judged = Sequence[tuple[str, Probabilities]]
"""Each label, with what the model said."""


class Bin(msgspec.Struct):
    confidence: float
    accuracy: float
    count: int


class Measures(msgspec.Struct):
    figures: dict[str, dict[str, float]]
    """By section, then by name."""
    confusion: list[list[int]]
    """A row for each label; a column for each verdict, and a last one for abstentions."""
    reliability: list[Bin]


def measure(outcomes: Sequence[Outcome], classes: Sequence[str]) -> Measures:
    whole = [(outcome.label, outcome.whole) for outcome in outcomes]
    labels, verdicts = [label for label, _ in whole], [verdict(said) for _, said in whole]
    figures = {
        "Whole cascades": _whole(outcomes, labels, verdicts, classes),
        "Ranking, AUC": _rankings(whole),
        "Accuracy at a share of the true size": {
            f"{share:.0%}": _accuracy([(o.label, o.at_true_share[share]) for o in outcomes])
            for share in DEFAULT_CHECKPOINTS
        },
        reviewing.SECTION: reviewing.accuracy_by_reviews(outcomes),
        "Live looks": _live(outcomes),
        "Flags at the starting threshold": {
            name: v for budget in BUDGETS for name, v in _flags(outcomes, budget).items()
        },
        "Median error of the size forecast": _forecast_errors(outcomes),
    }
    confusion = confusion_matrix(labels, verdicts, labels=[*classes, ABSTAIN])[:-1]
    return Measures(figures, confusion.tolist(), reliability(whole))


def verdict(said: Probabilities) -> str:
    return max(said, key=said.__getitem__) if said else ABSTAIN


def reliability(judged: Judged) -> list[Bin]:
    """Verdicts in equal-width bins of confidence."""
    pairs = [(max(said.values()), verdict(said) == label) for label, said in judged if said]
    confidence, right = np.array(pairs).reshape(-1, 2).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return [
        Bin(float(confidence[held].mean()), float(right[held].mean()), int(held.sum()))
        for held in (bins == number for number in np.unique(bins))
    ]


def calibration_error(judged: Judged) -> float:
    bins = reliability(judged)
    gaps = sum(abs(part.confidence - part.accuracy) * part.count for part in bins)
    return gaps / max(sum(part.count for part in bins), 1)


def ranking_auc(judged: Judged, higher: Collection[str], lower: Collection[str]) -> float | None:
    """By the chance of the `higher` labels, given one of the two sides. None if a side is missing.

    An abstention ranks lowest.
    """
    pairs = []
    for label, said in judged:
        if label in higher or label in lower:
            up, down = (sum((said or {}).get(name, 0) for name in side) for side in (higher, lower))
            pairs.append((label in higher, up and up / (up + down)))
    return float(roc_auc_score(*zip(*pairs, strict=True))) if len(dict(pairs)) == 2 else None


def _rankings(judged: Judged) -> dict[str, float]:
    figures = {
        "rumors to flag against the rest": ranking_auc(judged, CONCERNING, ["non-rumor", "true"]),
        "false against true": ranking_auc(judged, ["false"], ["true"]),
    }
    return {name: value for name, value in figures.items() if value is not None}


def _accuracy(judged: Judged) -> float:
    return float(np.mean([verdict(said) == label for label, said in judged]))


def _whole(
    outcomes: Sequence[Outcome], labels: list[str], verdicts: list[str], classes: Sequence[str]
) -> dict[str, float]:
    figures = {}
    contenders = {"": verdicts} | {
        f"{name} baseline: ": [outcome.baselines[name] for outcome in outcomes]
        for name in outcomes[0].baselines
    }
    for prefix, said in contenders.items():
        f1 = f1_score(labels, said, labels=list(classes), average=None, zero_division=0)
        figures[f"{prefix}accuracy"] = float(np.mean(np.array(labels) == said))
        figures[f"{prefix}macro F1"] = float(f1.mean())
        if not prefix:
            figures |= {f"F1 of {name}": float(v) for name, v in zip(classes, f1, strict=True)}
            figures["accuracy with retweets as a star"] = _accuracy(
                [(o.label, o.flattened) for o in outcomes]
            )
            figures["calibration error"] = calibration_error([(o.label, o.whole) for o in outcomes])
    return figures


def _live(outcomes: Sequence[Outcome]) -> dict[str, float]:
    figures: dict[str, float] = {}
    firsts = [(o.label, o.live[0].probabilities if o.live else None) for o in outcomes]
    groups = {"first alert": [(o, o.live[0]) for o in outcomes if o.live]} | {
        f"{share:.0%} checkpoint": [
            (o, x) for o in outcomes for x in o.live if x.checkpoint == share
        ]
        for share in DEFAULT_CHECKPOINTS
    }
    for name, looks in groups.items():
        if looks:
            judged = [(outcome.label, look.probabilities) for outcome, look in looks]
            figures |= {
                f"{name}: accuracy": _accuracy(firsts if name == "first alert" else judged),
                f"{name}: calibration error": calibration_error(judged),
                f"{name}: share of cascades that have it": len(looks) / len(outcomes),
                f"{name}: median share of true size": _median_share(looks),
            }
    return figures


def _median_share(looks: Sequence[tuple[Outcome, LiveOutcome]]) -> float:
    return float(np.median([look.posts / outcome.size for outcome, look in looks]))


def _flags(outcomes: Sequence[Outcome], budget: float) -> dict[str, float]:
    """Over cascades large enough to be scored. A true rumor is neither a hit nor a false alarm."""
    scored = [outcome for outcome in outcomes if outcome.live and budget in outcome.thresholds]
    calm = [_first_flag(o, budget) is not None for o in scored if o.label == "non-rumor"]
    rumors = [outcome for outcome in scored if outcome.label not in ("non-rumor", "true")]
    if not calm or not rumors:
        return {}
    caught = [(o, look) for o in rumors if (look := _first_flag(o, budget))]
    false_alarms, recall = float(np.mean(calm)), len(caught) / len(rumors)
    figures = {"non-rumors flagged": false_alarms, "recall": recall}
    if caught:
        hits = RUMOR_SHARE_OF_A_STREAM * recall
        misses = (1 - RUMOR_SHARE_OF_A_STREAM) * false_alarms
        figures |= {
            "precision if 1% were rumors": hits / (hits + misses),
            "median share of true size at the flag": _median_share(caught),
            "median minutes to the flag": float(np.median([x.age_ms for _, x in caught])) / 60_000,
        }
    return {f"{budget:.0%} budget: {name}": value for name, value in figures.items()}


def _first_flag(outcome: Outcome, budget: float) -> LiveOutcome | None:
    for look in outcome.live:
        if look.probabilities and risk_of(look.probabilities) > outcome.thresholds[budget]:
            return look
    return None


def _forecast_errors(outcomes: Sequence[Outcome]) -> dict[str, float]:
    errors: dict[str, list[float]] = {}
    for seen in FORECAST_AT_POSTS:
        for outcome in outcomes:
            if seen in outcome.forecasts:
                error = abs(outcome.forecasts[seen] - outcome.size) / outcome.size
                errors.setdefault(f"{outcome.corpus} at {seen} posts", []).append(error)
    return {name: float(np.median(values)) for name, values in errors.items()}
