"""Learning the size forecast, and flattening it to a table."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.corpora.labelled import LabelledCascade
from rumornet.text.lexicon import Floats

_SHARE_EDGES = np.array([0.1, 0.75, 0.88])
_POSTS_EDGES = np.unique(np.round(2 * 1.25 ** np.arange(36))) + 0.5
_AGE_MS_EDGES = np.round(5000 * 1.5 ** np.arange(34))


def fit_forecast(cascades: Sequence[LabelledCascade], seed: int) -> SizeForecast:
    edges = (_SHARE_EDGES, _POSTS_EDGES, _AGE_MS_EDGES)
    seen = np.array([row for cascade in cascades for row in _moments(cascade)])
    cells = np.column_stack([np.searchsorted(e, seen[:, i], "right") for i, e in enumerate(edges)])
    trees = HistGradientBoostingRegressor(
        loss="absolute_error", max_depth=5, min_samples_leaf=50, random_state=seed
    ).fit(cells, np.log(seen[:, 3]))
    shape = [len(axis) + 1 for axis in edges]
    log_growth: Floats = trees.predict(list(product(*map(range, shape)))).reshape(shape)
    growth = np.exp(np.maximum(log_growth, 0)).round(2)
    shares, posts, ages = (axis.tolist() for axis in edges)
    return SizeForecast(shares, posts, ages, growth.tolist())


def _moments(labelled: LabelledCascade) -> list[tuple[float, int, int, float]]:
    """Retweet share, posts, age and the growth still to come, at sizes about a quarter apart."""
    cascade = Cascade()
    moments = []
    next_size = 1.0
    for posts, post in enumerate(labelled.posts, 1):
        cascade.add(post)
        if posts >= next_size:
            next_size = posts * 1.25
            growth = len(labelled.posts) / posts
            moments.append((cascade.retweets / posts, posts, cascade.age_ms, growth))
    return moments
