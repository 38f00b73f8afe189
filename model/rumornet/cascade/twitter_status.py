"""The Twitter v1.1 status, as PHEME stores it and as the v1.1 API sends it."""

from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from rumornet.cascade.post import Kind

_EXACT_BELOW = 10**15

AnyId = int | float | str | None
"""A DataFrame turns even `id_str` into a number."""


class ExtendedTweet(msgspec.Struct):
    full_text: str
    entities: Any = None
    extended_entities: Any = None


class EditHistory(msgspec.Struct):
    initial_tweet_id: str


class Status(msgspec.Struct):
    """Numeric ids stand in only where the string is absent, since they often arrive rounded."""

    created_at: str | None = None
    id_str: AnyId = None
    id: AnyId = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: ExtendedTweet | None = None
    in_reply_to_status_id_str: AnyId = None
    in_reply_to_status_id: AnyId = None
    quoted_status_id_str: AnyId = None
    quoted_status_id: AnyId = None
    quoted_status: Status | None = None
    retweeted_status: Status | None = None
    edit_history: EditHistory | None = None
    entities: Any = None
    extended_entities: Any = None
    user: Any = None

    @property
    def post_id(self) -> str:
        if post_id := _exact_id(self.id_str, self.id):
            return post_id
        raise ValueError("the status has no id")

    @property
    def whole_text(self) -> str | None:
        return self.extended_tweet.full_text if self.extended_tweet else self.full_text or self.text

    def edge(self) -> tuple[Kind, str | None]:
        if self.retweeted_status:
            return "retweet", self.retweeted_status.post_id
        if replied := _exact_id(self.in_reply_to_status_id_str, self.in_reply_to_status_id):
            return "reply", replied
        if self.quoted_status:
            return "quote", self.quoted_status.post_id
        if quoted := _exact_id(self.quoted_status_id_str, self.quoted_status_id):
            return "quote", quoted
        return "post", None


def parse_time(text: str) -> int:
    """Epoch milliseconds from `Tue Jul 18 23:25:04 +0000 2017`, whatever the locale."""
    weekday, month, day, clock, zone, year = text.split()
    moment = parsedate_to_datetime(f"{weekday}, {day} {month} {year} {clock} {zone}")
    return round(moment.timestamp() * 1000)


def _exact_id(text: AnyId, number: AnyId) -> str | None:
    named = text or number
    if not isinstance(named, float):
        return None if named is None else str(named)
    if named.is_integer() and abs(named) < _EXACT_BELOW:
        return str(int(named))
    raise ValueError(f"the id {named} was rounded to a float")
