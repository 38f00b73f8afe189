"""What a model says of held-out cascades: whole, cut short, and live."""

import math
from collections.abc import Sequence

import msgspec

from rumornet.cascade.checkpoints import DEFAULT_CHECKPOINTS, Trigger
from rumornet.cascade.graph import Cascade
from rumornet.cascade.replay import Replay
from rumornet.corpora.labelled import LabelledCascade
from rumornet.inference.alarm import Alarm, AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.matching.vectors import packed
from rumornet.text.plain import plain

BUDGETS = (0.01, 0.05)
FORECAST_AT_POSTS = (10, 25)
_READ_TOGETHER = 256

Probabilities = dict[str, float] | None
"""None where the model abstained."""


class LiveOutcome(msgspec.Struct, array_like=True):
    trigger: Trigger
    checkpoint: float | None
    posts: int
    age_ms: int
    probabilities: Probabilities


class Outcome(msgspec.Struct):
    """One held-out cascade. It has no id and no text."""

    label: str
    corpus: str
    size: int
    whole: Probabilities
    flattened: Probabilities
    at_true_share: dict[float, Probabilities]
    live: list[LiveOutcome]
    thresholds: dict[float, float]
    """By false-alarm budget."""
    forecasts: dict[int, int]
    """The final size, as forecast at each of these counts of posts that the cascade reached."""
    baselines: dict[str, str] = {}
    vector: bytes = b""
    """The source's sentence vector, packed."""


def observing(rumor_share: float | None) -> AlarmSettings:
    return AlarmSettings(rumor_share=rumor_share, threshold=1.0)


def observe(
    scorer: Scorer, cascades: Sequence[LabelledCascade], replay: Replay, rumor_share: float | None
) -> list[Outcome]:
    """The scorer must be one of `observing(rumor_share)`."""
    manifest = scorer.manifest
    budgets = BUDGETS if manifest.non_rumor_peaks else ()
    thresholds = {
        budget: Alarm(manifest, AlarmSettings(budget, rumor_share)).threshold for budget in budgets
    }
    texts = [plain(cascade.source.text) for cascade in cascades]
    vectors = packed(scorer.encoder.sentences(texts).float().cpu().numpy() if texts else [])
    outcomes = []
    for at, cascade in enumerate(cascades):
        if at % _READ_TOGETHER == 0:  # the encoders are far quicker on many texts at once
            scorer.score([Cascade(c.posts).view() for c in cascades[at : at + _READ_TOGETHER]])
        posts = cascade.posts
        cuts = [math.ceil(share * len(posts)) for share in (*DEFAULT_CHECKPOINTS, 1)]
        looks = replay(posts, manifest.forecast)
        shapes = [*(posts[:cut] for cut in cuts), cascade.flattened()]
        views = [*(Cascade(shape).view() for shape in shapes), *(look.view for look in looks)]
        judged = [judgement.probabilities for judgement in scorer.score(views)]
        *early, whole, flattened = judged[: len(shapes)]
        live = [
            LiveOutcome(look.trigger, look.checkpoint, look.view.posts, look.view.age_ms, result)
            for look, result in zip(looks, judged[len(shapes) :], strict=True)
        ]
        forecasts = {
            seen: manifest.forecast.final_size(Cascade(posts[:seen]))
            for seen in FORECAST_AT_POSTS
            if seen <= len(posts)
        }
        at_true_share = dict(zip(DEFAULT_CHECKPOINTS, early, strict=True))
        outcomes.append(
            Outcome(
                cascade.label,
                cascade.corpus,
                len(posts),
                whole,
                flattened,
                at_true_share,
                live,
                thresholds,
                forecasts,
                vector=vectors[at].tobytes(),
            )
        )
    return outcomes
