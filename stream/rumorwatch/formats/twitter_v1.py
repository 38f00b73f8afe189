"""Twitter API v1.1 statuses, and the notices that come among them."""

from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumornet.cascade.twitter_status import Status
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.extras import link_titles, strings_at, with_extras
from rumorwatch.formats.times import epoch_ms

_STATUS_FIELDS = frozenset(
    {
        *("id_str", "in_reply_to_status_id", "in_reply_to_status_id_str", "full_text"),
        *("quoted_status", "quoted_status_id", "quoted_status_id_str", "retweeted_status"),
    }
)
_NESTED = (
    *("user", "entities", "extended_entities", "extended_tweet", "edit_history"),
    *("retweeted_status", "quoted_status"),
)
_NOTICES = frozenset(
    {
        *("limit", "disconnect", "warning", "friends", "friends_str"),
        *("target_object", "control", "info", "direct_message"),
    }
)


def recognizes(record: dict[str, Any]) -> bool:
    """A status with nothing nested is a flat row, which may have a tool's own columns too."""
    if _STATUS_FIELDS.isdisjoint(record):
        return "id" not in record and not _NOTICES.isdisjoint(record)
    return any(isinstance(record.get(key), dict) for key in _NESTED)


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if _STATUS_FIELDS.isdisjoint(record):
        raise Ignored("notice")
    return _with_embedded(msgspec.convert(record, Status), default_ms)


def _with_embedded(status: Status, default_ms: int) -> list[Post]:
    """A stream often has a source only as the copy inside its retweets and quotes."""
    embedded = status.retweeted_status or status.quoted_status
    found = _with_embedded(embedded, default_ms) if embedded and embedded.whole_text else []
    # `timestamp_ms` is left alone: embedded copies lack it, and would then disagree.
    at_ms = epoch_ms(status.created_at) if status.created_at else default_ms
    first_id = status.edit_history.initial_tweet_id if status.edit_history else status.post_id
    whole = status.extended_tweet or status
    text = with_extras(
        status.whole_text,
        link_titles(whole.entities, "urls", "unwound", "title"),
        strings_at(whole.extended_entities, "media", "ext_alt_text"),
    )
    user = status.user if isinstance(status.user, dict) else {}
    author, dated = user.get("id_str") or user.get("id"), bool(status.created_at)
    found.append(posts.post(first_id, at_ms, *status.edge(), text, author=author, dated=dated))
    if first_id != status.post_id and not status.retweeted_status:
        found.append(posts.edit(first_id, at_ms, text, status.post_id, author, dated))
    return found
