"""Published fact-checks: schema.org's ClaimReview, and Google's Fact Check Tools API."""

from collections.abc import Iterator
from typing import Any, NamedTuple

_HOLDERS = ("claims", "@graph", "dataFeedElement", "item")
_DEEPEST = 8


class RatedClaim(NamedTuple):
    text: str | None
    rating: str
    reference: str | None
    reviewer: str | None
    date: str | None


def recognizes(record: Any) -> bool:
    if not isinstance(record, dict) or "label" in record:
        return False
    return any(key in record for key in ("claimReviewed", "claimReview", "@type", *_HOLDERS))


def rated_claims(record: Any, depth: int = 0) -> Iterator[RatedClaim]:
    """Wherever they lie in a page, a graph or a feed."""
    for each in _dicts(record) if depth < _DEEPEST else ():
        if "claimReviewed" in each:
            rating = _first(each.get("reviewRating"))
            yield RatedClaim(
                _text(each["claimReviewed"]),
                # A number alone says nothing, since publishers' scales run both ways.
                _text(rating.get("alternateName")) or _text(rating.get("name")) or "",
                _text(each.get("url")),
                _text(_first(each.get("author")).get("name")),
                _text(each.get("datePublished")),
            )
        for review in _dicts(each.get("claimReview")):
            yield RatedClaim(
                _text(each.get("text")),
                _text(review.get("textualRating")) or "",
                _text(review.get("url")),
                _text(_first(review.get("publisher")).get("name")),
                _text(review.get("reviewDate")),
            )
        for key in _HOLDERS:
            yield from rated_claims(each.get(key), depth + 1)


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)
    ]


def _first(value: Any) -> dict[str, Any]:
    return next(iter(_dicts(value)), {})


def _text(value: Any) -> str | None:
    return value.strip() or None if isinstance(value, str) else None
