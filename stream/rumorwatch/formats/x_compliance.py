"""X's compliance events, as v1.1 and v2 write them, and the lines of a batch compliance job.

Whatever X says to suppress is erased. We cannot tell which country an alert's reader is in, so a
post that is withheld anywhere goes too. Nothing is kept from which `undrop` could restore it.
"""

from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.ids import Id, checked_id
from rumorwatch.formats.times import epoch_ms

_OF_POSTS = ("delete", "drop", "withheld", "status_withheld")
_OF_ACCOUNTS = ("user_delete", "user_protect", "user_suspend", "user_withheld")
_EDITS = ("tweet_edit", "post_edit")
_HARMLESS = (
    *("undrop", "user_undelete", "user_unprotect", "user_unsuspend"),
    *("scrub_geo", "user_profile_modification"),
)
_EVENTS = frozenset({*_OF_POSTS, *_OF_ACCOUNTS, *_EDITS, *_HARMLESS})
_SNOWFLAKE_EPOCH_MS = 1288834974657


class _Subject(msgspec.Struct):
    id: Id | float | None = None
    id_str: str | None = None


class _Event(_Subject):
    """v1.1 often names the subject here, and v2 one level down."""

    tweet: _Subject | None = None
    post: _Subject | None = None
    status: _Subject | None = None
    user: _Subject | None = None
    initial_tweet_id: Id | None = None
    initial_post_id: Id | None = None
    event_at: str | None = None
    timestamp_ms: str | int | None = None
    timestampMs: str | int | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if "id" in record:
        return record.get("action") in ("delete", "rehydrate", "scrub_geo") and "text" not in record
    return _name(record) is not None


def _name(record: dict[str, Any]) -> str | None:
    return next((key for key in record if key in _EVENTS and isinstance(record[key], dict)), None)


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if "id" in record:
        return _from_job(record["action"], _id(msgspec.convert(record, _Subject)))
    name = _name(record)
    if name is None or name in _HARMLESS:
        raise Ignored("notice")
    event = msgspec.convert(record[name], _Event)
    subject = event.tweet or event.post or event.status or event
    if name in _OF_POSTS:
        if name == "delete" and subject is event and not (event.id_str or event.id):
            raise Ignored("notice")  # of a like, or of a direct message
        return [posts.delete(_id(subject))]
    at = event.event_at or event.timestamp_ms or event.timestampMs
    at_ms = epoch_ms(at) if at else default_ms
    if name in _OF_ACCOUNTS:
        return [posts.delete_account(_id(event.user or event), at_ms, bool(at))]
    # The event has no text. An empty edit removes the old words, and is timed just before the new
    # version, which then replaces it whichever comes first. `created_at` has whole seconds.
    first_id = event.initial_tweet_id or event.initial_post_id
    if first_id is None:
        raise ValueError(f"the {name} event names no first version")
    made_ms = min(_made_ms(_id(subject)), at_ms)
    return [posts.edit(first_id, made_ms // 1000 * 1000 - 1, "")]


def _from_job(action: str, post_id: str) -> list[Post]:
    if action == "delete":
        return [posts.delete(post_id)]
    if action == "rehydrate":  # this version was replaced
        return [posts.edit(post_id, _made_ms(post_id) + 1, "")]
    raise Ignored("notice")


def _id(subject: _Subject) -> str:
    if (named := subject.id_str or subject.id) is None:
        raise ValueError("the compliance event names no id")
    return checked_id(named)


def _made_ms(post_id: str) -> int:
    """X's ids begin with their time."""
    number = int(post_id) if post_id.isdecimal() and len(post_id) < 20 else 0
    return (number >> 22) + _SNOWFLAKE_EPOCH_MS
