"""Which looks are plain chatter, and so may be judged without BERT.

The screen is a linear estimate of BERT's part of a source's row, from the small encoders' vectors.
The rest of the model runs on that estimate. Its judgement stands only if it is far from any flag.
"""

from rumornet.inference.alarm import times_odds
from rumornet.inference.judgement import Judgement

LARGE_POSTS = 100
_CALM_RISK = 0.05
_CALM_ODDS = 1 / 4  # of the threshold's: under the third at which a flag is retracted


def is_calm(judgement: Judgement) -> bool:
    bar = min(_CALM_RISK, times_odds(judgement.threshold, _CALM_ODDS))
    return judgement.verdict == judgement.classes[0] and (judgement.risk or 0) < bar
