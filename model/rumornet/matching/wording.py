"""Whether two texts share enough words to be worth comparing. Nothing here needs numpy."""

from rumornet.text.plain import plain
from rumornet.text.words import words

_STEM_LETTERS = 5
_MIN_SHARED_STEMS = 2

_FILLERS = frozenset(
    words("""
    a about after again all also am an and any are as at be because been before being breaking but
    by can could did do does for from get had has have he her here him his how i if in into is it
    its just like me more my new news no not now of off on one only or our out over re rt s said say
    says she so some t than that the their them then there these they this those to too up update
    us ve via was we were what when where which while who why will with would you your
    """)
)


def stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in words(plain(text).lower()) if word not in _FILLERS}


def may_agree(shared: int, first: int, second: int) -> float:
    """From counts of stems: two texts' overlap, or 0 if it is too small for one claim."""
    enough = shared >= _MIN_SHARED_STEMS or shared == first == second > 0
    return float(shared / (first * second) ** 0.5) if enough else 0.0
