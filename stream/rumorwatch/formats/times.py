"""A post's time, as epoch milliseconds."""

from datetime import UTC, datetime

from rumornet.corpora.status import parse_time

# As seconds this is the year 5138, and as milliseconds 1973, so the size tells the unit.
_LARGEST_SECONDS = 10**11


def epoch_ms(value: str | float) -> int:
    """From ISO 8601 (UTC unless it says), Twitter's spelling, or epoch s, ms, µs or ns."""
    try:
        return _from_text(value.strip()) if isinstance(value, str) else _from_number(value)
    except (ValueError, OverflowError):
        raise ValueError("`created_at` is neither ISO 8601 nor an epoch time") from None


def _from_text(text: str) -> int:
    if text[:1].isalpha():
        return parse_time(text)
    if text.replace(".", "", 1).isdecimal():
        return _from_number(float(text))
    moment = datetime.fromisoformat(text)
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def _from_number(number: float) -> int:
    for per_second in (1, 10**3, 10**6, 10**9):
        if abs(number) < _LARGEST_SECONDS * per_second:
            return round(number * 1000 / per_second)
    raise OverflowError
