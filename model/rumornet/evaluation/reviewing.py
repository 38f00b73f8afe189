"""How much a few reviews would teach about the cascades that nobody reviews."""

from collections.abc import Sequence

import numpy as np

from rumornet.evaluation.outcomes import Outcome
from rumornet.inference.alarm import CONCERNING, risk_of
from rumornet.matching.reviews import Reviews

SECTION = "Accuracy of flagging the rest, by the share reviewed"
_SHARES = (0, 0.01, 0.02, 0.05, 0.1, 0.2)
_DRAWS = 3


def accuracy_by_reviews(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Reviews are drawn at random, and a risk over a half counts as a flag."""
    scored = [(o.vector, risk_of(o.whole), o.label) for o in outcomes if o.whole and o.vector]
    if not scored:
        return {}
    vectors = np.stack([np.frombuffer(vector, np.int8) for vector, _, _ in scored])
    risks = np.array([risk for _, risk, _ in scored])
    truth = np.array([label in CONCERNING for _, _, label in scored])
    right = np.zeros((_DRAWS, len(_SHARES)))
    for draw in range(_DRAWS):
        order = np.random.default_rng(draw).permutation(len(scored))
        # Every point is measured on the same cascades, so that the points compare.
        reviews, rest = Reviews(vectors.shape[1]), order[int(max(_SHARES) * len(order)) :]
        for at, share in enumerate(_SHARES):
            for row in order[len(reviews) : int(share * len(order))]:
                reviews.put(str(row), vectors[row], risks[row], truth[row])
            corrected = np.array(reviews.corrected(vectors[rest], risks[rest].tolist()))
            right[draw, at] = np.mean((corrected > 0.5) == truth[rest])
    return {f"{share:.0%}": float(mean) for share, mean in zip(_SHARES, right.mean(0), strict=True)}
