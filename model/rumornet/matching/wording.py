"""What wording alone can say of whether two texts make one claim. Nothing here needs torch."""

import re

from rumornet.text.plain import plain
from rumornet.text.words import words

_STEM_LETTERS = 5
_MIN_SHARED_STEMS = 2
_NEGATION_REACH = 3

_FILLERS = frozenset(
    words("""
    a about after again all also am an and any are as at be because been before being breaking but
    by can could did do does for from get had has have he her here him his how i if in into is it
    its just like me more my new news no not now of off on one only or our out over re rt s said say
    says she so some t than that the their them then there these they this those to too up update
    us ve via was we were what when where which while who why will with would you your
    """)
)
_NEGATIONS = frozenset(words("cannot neither never no nobody none nor not nothing"))
_CONTRACTED = re.compile(r"n['\u2019]t\b|\b(?:ai|are|ca|did|do|does|has|have|is|was|were|wo)nt\b")
_DEBUNKING = re.compile(
    r"\b(?:hoax\w*|fake[ds]?|false(?:ly)?|debunk\w*|untrue|den(?:y|ies|ied|ial|ying)|refut\w+|myths?"
    r"|satir\w+|bogus|baseless|unfounded|fabricat\w+|photoshop\w*|doctored|misinformation|lies?"
    r"|disinformation|disprove[dns]?|dismiss\w*|retract\w*|correction|snopes|fact.?check\w*|wrong"
    r"|misleading|nonsense|alive|unharmed|made.up|no (?:evidence|proof|truth|record|sign)"
    r"|(?:not|never) (?:true|real|happen\w*|the case))\b|^\W*(?:no|nope)[,.!]"
)


def stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in words(_wording(text)) if word not in _FILLERS}


def may_agree(shared: int, first: int, second: int) -> float:
    """From counts of stems: two texts' overlap, or 0 if it is too small for one claim."""
    enough = shared >= _MIN_SHARED_STEMS or shared == first == second > 0
    return float(shared / (first * second) ** 0.5) if enough else 0.0


def contradicts(first: str, second: str) -> bool:
    """Whether just one of two like texts calls the matter false, or negates what they share."""
    shared = stems(first) & stems(second)
    return _stance(first, shared) != _stance(second, shared)


def _stance(text: str, shared: set[str]) -> tuple[frozenset[str], bool]:
    wording = _CONTRACTED.sub(" not", _wording(text))
    tokens = words(wording)
    negates = any(
        following[:_STEM_LETTERS] in shared
        for at, token in enumerate(tokens, 1)
        if token in _NEGATIONS
        for following in tokens[at : at + _NEGATION_REACH]
    )
    # By the word, since a claim can itself be that something was faked.
    return frozenset(cue[:4] for cue in _DEBUNKING.findall(wording)), negates


def _wording(text: str) -> str:
    return plain(text).lower()
