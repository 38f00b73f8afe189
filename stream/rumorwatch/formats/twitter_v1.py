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
_NOTICES = frozenset(
    {
        *("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "user_delete"),
        *("user_protect", "user_suspend", "disconnect", "warning", "friends", "friends_str"),
        *("target_object", "control", "info"),
    }
)


class _Deletion(msgspec.Struct):
    status: Status | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if not _STATUS_FIELDS.isdisjoint(record):
        return True
    return "id" not in record and not _NOTICES.isdisjoint(record)


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if not _STATUS_FIELDS.isdisjoint(record):
        return _with_embedded(msgspec.convert(record, Status), default_ms)
    if "delete" in record and (status := msgspec.convert(record["delete"], _Deletion).status):
        return [posts.delete(status.post_id)]
    raise Ignored("notice")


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
    found.append(posts.post(first_id, at_ms, *status.edge(), text))
    if first_id != status.post_id and not status.retweeted_status:
        found.append(posts.edit(first_id, at_ms, text, status.post_id))
    return found
