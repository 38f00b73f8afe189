"""A text as the words that matching compares. Nothing here needs numpy."""

import re
from typing import NamedTuple
from zlib import crc32

from rumornet.text.plain import plain

BUCKETS = 2**18
SHORT_CLAIM = 10
"""A claim of more stems than this has more than one thing to say."""

_STEM_LETTERS = 6
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+|[.!?:;,]|\s-+\s")
_INITIALS = re.compile(r"\b(?:[A-Za-z]\.){2,}")
_JOINED_WORDS = re.compile(r"[#@](\w+)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_ADDRESSEES = re.compile(r"^(?:\W*(?:(?i:rt) )?@[\w.]+)+|@user\b|@\w+\.\w[\w.]*")
_CONTRACTED_NOT = re.compile(
    r"(?i)\b(?:ca|wo)n'?t\b|\bcannot\b|n't\b"
    r"|\b(?:ai|are|could|did|do|does|has|have|is|should|was|were|would)nt\b"
)
_CLITIC = re.compile(r"(?i)'(?:s|re|ve|ll|d|m)\b")
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"([a-z])\1$")


def listed(text: str, between: str | None = None) -> list[str]:
    """For long lists of words, which would otherwise take a line each."""
    return text.split(between)


FILLERS = frozenset(
    listed("""
    a about after again all also am an and any are as at be because been before being breaking but
    by can could did do does for from get got had has have he her here him his how i if in into is
    it its just like me more my new news no not now of off on one only or our out over re rt s said
    say says she so some t than that the their them then there these they this those to too up
    update us via was we were what when where which while who why will with would you your
    """)
)
_SAME_WORD = {
    form: forms.split()[0]
    for forms in listed(
        """
    die died dies dead death deaths dying rip, pay paid, child children kid kids, woman women,
    man men, shoot shot, steal stole stolen, sell sold, buy bought, find found, give gave given,
    take took taken, make made, tell told, catch caught, win won, lose lost, rise rose risen,
    fall fell fallen, flee fled, send sent, write wrote written, eat ate eaten, use used using,
    wear wore worn, throw threw thrown, photo photograph photographs picture pictures pic image,
    police cop cops, covid coronavirus, republican gop, democrat dem dems, muslim islamic islam,
    america american americans usa, china chinese, poland polish, britain british uk,
    vaccine vax jab, television tv, dollar dollars, mother mom mum, father dad
    """,
        ",",
    )
    for form in forms.split()
}
_NUMBER_WORDS = {
    word: float(value)
    for value, word in enumerate(
        listed("two three four five six seven eight nine ten eleven twelve"), 2
    )
} | {"twenty": 20.0, "thirty": 30.0, "forty": 40.0, "fifty": 50.0}
_SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "million": 1e6, "m": 1e6, "mil": 1e6} | {
    "billion": 1e9,
    "bn": 1e9,
    "trillion": 1e12,
}


class Term(NamedTuple):
    """A word or number that is no filler."""

    stem: str
    bucket: int
    capital: bool | None
    """None where a capital would say nothing: at a sentence's start, or in a headline."""
    number: float | None
    place: int
    """Among all of the text's tokens."""


class Wording(NamedTuple):
    tokens: list[str]
    """Every word and pause, in lower case."""
    terms: list[Term]
    stems: frozenset[str]


def stem_of(word: str) -> str:
    word = _SAME_WORD.get(word, word)
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:_STEM_LETTERS]


def wording_of(text: str) -> Wording:
    written = _TOKEN.findall(_spelt_out(text))
    tokens = [token.lower().strip() for token in written]
    telling = _capitals_tell(written)
    terms: list[Term] = []
    for place, token in enumerate(tokens):
        counted = terms[-1].number if terms and terms[-1].place == place - 1 else None
        if counted and token in _SCALES:
            terms[-1] = _number_term(counted * _SCALES[token], place)
        elif (number := _number_in(token)) is not None:
            terms.append(_number_term(number, place))
        elif token.isalpha() and token not in FILLERS:
            opens = not place or tokens[place - 1] in ".!?:-"
            capital = written[place][0].isupper()
            known = telling and not (capital and (opens or written[place].isupper()))
            stem = stem_of(token)
            terms.append(Term(stem, bucket_of(stem), capital if known else None, None, place))
    return Wording(tokens, terms, frozenset(term.stem for term in terms))


def _spelt_out(text: str) -> str:
    """Hashtags, and mentions within a sentence, often hold the names that a claim is about."""
    text = _ADDRESSEES.sub(" ", text).replace("pic.twitter.com", " pic.twitter.com")
    text = _JOINED_WORDS.sub(lambda found: " " + _WORD_START.sub(" ", found[1]), text)
    # Past the cache, which a bulk load would flush, and which erasure would have to reach.
    text = _INITIALS.sub(lambda found: found[0].replace(".", ""), plain.__wrapped__(text))
    return _CLITIC.sub("", _CONTRACTED_NOT.sub(" not", text))


def _capitals_tell(written: list[str]) -> bool:
    capitals = [word[0].isupper() for word in written if len(word) > 3 and word.isalpha()]
    return 0 < sum(capitals) < 0.8 * len(capitals)


def _number_in(token: str) -> float | None:
    if not token[0].isdecimal():
        return _NUMBER_WORDS.get(token)
    whole, _, rest = token.replace(",", "").partition(".")
    return float(f"{whole[:18]}.{rest.partition('.')[0] or 0}")


def _number_term(number: float, place: int) -> Term:
    stem = f"{number:.10g}"
    return Term(stem, bucket_of(stem), False, number, place)


def bucket_of(word: str) -> int:
    return crc32(word.encode()) % BUCKETS
