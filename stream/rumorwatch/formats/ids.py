"""Ids, as producers, spreadsheets and DataFrames spell them."""

import re

from rumorwatch.formats.errors import Rejected

MAX_ID_CHARS = 256
NULLS = frozenset({"", "null", "none", "nan", "nat", "na", "n/a", "<na>", "\\n"})
"""What tools write for no value, in lower case."""

_EXACT_DIGITS = 15
_AS_FLOAT = re.compile(
    r"(\d++)\.0++"
    r"|\d++(?:[.,]\d*+[eE]\+?|[eE]\+)\d+"
    r"|[1-9][eE]1[5-9]"  # with any other exponent it is likelier an id in base 16 or 36
    r"|\d{16,}+,0+|\d{1,3}(?:[,. ]\d{3}){5,}(?:[.,]0+)?"
)
_REDDIT_TYPES = ("t1_", "t3_")

Id = str | int


def checked_id(value: Id | float) -> str:
    text = str(value)
    if text.isdecimal() and len(text) <= MAX_ID_CHARS:
        return text
    text = text.strip()
    if len(text) > MAX_ID_CHARS:
        raise Rejected("too_large", f"an id is over {MAX_ID_CHARS} characters")
    if text.isdecimal() or (text >= "A" and "\0" not in text):  # it starts as no number does
        return text
    if not text or "\0" in text:
        raise ValueError("an id is empty, or has a NUL")
    if found := _AS_FLOAT.fullmatch(text):
        if found[1] and len(found[1]) <= _EXACT_DIGITS:
            return found[1]  # pandas writes a column of integers that has gaps as floats
        raise ValueError(f"the id {text} was rounded; keep ids as text")
    if isinstance(value, float):
        raise ValueError(f"the id {text} is not a whole number")
    return text


def is_null(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in NULLS)


def ancestor_id(value: Id | float, own_id: str) -> str | None:
    """None if it names no other post: producers often give a source as its own root or parent."""
    text = str(value)
    if text.isdecimal() and len(text) <= MAX_ID_CHARS:
        return None if text == own_id else text
    text = text.strip()
    # This runs for every post, so what can be no null, float or `t1_` passes with no call.
    if not (4 < len(text) <= MAX_ID_CHARS and text >= "A" and text[2] != "_" and "\0" not in text):
        if text.lower() in NULLS:
            return None
        text = checked_id(value)
        if text.startswith(_REDDIT_TYPES) and not own_id.startswith(_REDDIT_TYPES):
            text = checked_id(text[3:])  # Reddit puts a type before references, and not before ids
    return None if text == own_id else text


def account_id(value: object) -> str | None:
    """An author is optional, so one that cannot be read does not cost the post."""
    if type(value) is str and len(value) <= MAX_ID_CHARS and value.isdecimal():
        return value
    if type(value) not in (str, int, float):
        return None
    try:
        text = checked_id(str(value))
    except Rejected, ValueError:
        return None
    return None if text.lower() in NULLS or text == "[deleted]" else text
