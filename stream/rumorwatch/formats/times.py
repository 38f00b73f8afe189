"""A post's time, as epoch milliseconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from rumornet.cascade.twitter_status import parse_time

# As seconds this is the year 5138, and as milliseconds 1973, so the size tells the unit.
_LARGEST_SECONDS = 1e11
_LONGEST_SPELLING = 64
_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d{4}")
_DAY_NUMBER = re.compile(r"[45]\d{4}[.,]\d{4,}")
_UNREADABLE = "`created_at` is neither a whole date nor an epoch time"


def epoch_ms(value: str | float) -> int:
    """From a date (UTC unless it says), or from epoch s, ms, µs or ns."""
    if isinstance(value, str):
        return _from_text(value.strip())
    if -_LARGEST_SECONDS < value < _LARGEST_SECONDS:
        return round(value * 1000)
    for per_second in (10**3, 10**6, 10**9):
        if abs(value) < _LARGEST_SECONDS * per_second:
            return round(value * 1000 / per_second)
    raise ValueError(_UNREADABLE)


def _from_text(text: str) -> int:
    if len(text) > _LONGEST_SPELLING:
        raise ValueError(_UNREADABLE)
    if text[4:5] != "-":  # which spares ISO 8601, the usual case, these two checks
        if _DAY_NUMBER.fullmatch(text):
            cause = f"created_at {text} is a spreadsheet's day number; format it as a date"
            raise ValueError(cause)
        if text.replace(".", "", 1).isdecimal():
            return epoch_ms(float(text))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        with suppress(ValueError, OverflowError):
            return parse_time(text)
        moment = _from_other_spelling(text)
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def _from_other_spelling(text: str) -> datetime:
    from dateutil.parser import parse

    day_first = [False] if _YEAR_FIRST.match(text) else [True]
    day_first += [] if _YEAR_FIRST.match(text) or _DOTTED.match(text) else [False]
    try:
        # A part that the text lacks comes from the default, so two defaults show it up.
        readings = [
            {parse(text, default=datetime(n, n, n), dayfirst=order, tzinfos=_zone) for n in (4, 8)}
            for order in day_first
        ]
    except ValueError, ArithmeticError:
        raise ValueError(_UNREADABLE) from None
    if len(readings[0]) > 1:
        raise ValueError(_UNREADABLE)
    if readings[0] != readings[-1]:
        raise ValueError(f"`created_at` {text!r} is ambiguous, day or month first: use YYYY-MM-DD")
    return readings[0].pop()


def _zone(name: str | None, offset_s: int | None) -> int:
    if name and offset_s is None:
        raise ValueError(name)  # CST is three different zones
    return offset_s or 0
