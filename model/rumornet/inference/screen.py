"""Which looks are plain chatter, and so may be judged without BERT.

The screen is a linear estimate of BERT's part of a source's row, from the small encoders' vectors.
The rest of the model runs on that estimate. Its judgement stands only if it could keep no flag.
"""

from rumornet.inference.judgement import Judgement

LARGE_POSTS = 100
_CALM_RISK = 0.07  # however high the threshold is


def is_calm(judgement: Judgement) -> bool:
    could_keep_a_flag = judgement.flagged(was_flagged=True)
    is_no_rumor = judgement.verdict == judgement.classes[0]
    return is_no_rumor and not could_keep_a_flag and (judgement.risk or 0) < _CALM_RISK
