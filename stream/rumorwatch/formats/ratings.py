"""Fact-checkers' ratings, as our labels. One that is neither true nor false is left out."""

import re

from rumorwatch.stories.fact_check import Label

_USUAL: dict[Label, str] = {
    "false": """false, mostly false, pants on fire, fake, fake news, hoax, scam, incorrect,
        inaccurate, wrong, untrue, not true, misleading, fabricated, altered, altered photo,
        altered video, manipulated, doctored, miscaptioned, misattributed, four pinocchios,
        three pinocchios, misinformed or potentially misleading""",
    "unverified": """unverified, unproven, unfounded, unsupported, unsubstantiated, no evidence,
        baseless""",
    "true": "true, mostly true, correct, accurate, correct attribution, legit",
}


def rating_name(spelling: str) -> str:
    """Capitals and marks do not count."""
    return " ".join(re.findall(r"[^\W_]+", spelling.casefold()))


RATINGS = {rating_name(name): label for label, names in _USUAL.items() for name in names.split(",")}
