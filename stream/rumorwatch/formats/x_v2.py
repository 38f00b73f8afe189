"""X API v2: stream envelopes, pages, and twarc2's flattened lines."""

from collections.abc import Iterator
from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts, x_compliance
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.extras import link_titles, strings_at, with_extras
from rumorwatch.formats.ids import Id
from rumorwatch.formats.times import epoch_ms

_POST_FIELDS = frozenset(
    {
        *("referenced_tweets", "referenced_posts", "note_tweet", "note_post", "__twarc"),
        *("edit_history_tweet_ids", "edit_history_post_ids"),
    }
)
_NOT_POSTS = frozenset({"tweet_count", "post_count", "username"})
_EDGES: dict[str, Kind] = {
    **{"retweeted": "retweet", "reposted": "retweet"},
    **{"replied_to": "reply", "quoted": "quote"},
}


class _Note(msgspec.Struct):
    text: str


class _Tweet(msgspec.Struct):
    id: Id
    type: str | None = None
    """On a reference. twarc2 flattens the referenced post into it."""
    text: str | None = None
    created_at: str | None = None
    author_id: Any = None
    conversation_id: Id | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None
    referenced_tweets: list[_Tweet] | None = None
    referenced_posts: list[_Tweet] | None = None
    edit_history_tweet_ids: list[Id] | None = None
    edit_history_post_ids: list[Id] | None = None
    entities: Any = None
    attachments: Any = None


class _Includes(msgspec.Struct):
    tweets: list[dict[str, Any]] | None = None
    posts: list[dict[str, Any]] | None = None
    media: Any = None


class _Envelope(msgspec.Struct):
    data: dict[str, Any] | list[dict[str, Any]] | None = None
    includes: _Includes | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if "id" in record:  # in a table of twarc2's, these fields are flattened to strings
        return any(isinstance(record.get(field), list | dict) for field in _POST_FIELDS)
    return any(field in record for field in ("data", "errors", "meta", "connection_issue"))


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if "id" not in record:
        return _from_envelope(msgspec.convert(record, _Envelope), default_ms)
    return list(_with_flattened(msgspec.convert(record, _Tweet), default_ms, {}))


def _from_envelope(envelope: _Envelope, default_ms: int) -> list[Post]:
    data, includes = envelope.data or [], envelope.includes or _Includes()
    # A referenced post with no text is a stub, which must not stand in for the real one.
    included = [item for item in includes.tweets or includes.posts or () if item.get("text")]
    alt_texts = {
        key: text
        for medium in (includes.media if isinstance(includes.media, list) else ())
        for key in strings_at(medium, "media_key")
        for text in strings_at(medium, "alt_text")
    }
    items = (*included, *([data] if isinstance(data, dict) else reversed(data)))
    return posts.from_each(items, lambda item: _from_item(item, default_ms, alt_texts))


def _from_item(item: dict[str, Any], default_ms: int, alt_texts: dict[str, str]) -> list[Post]:
    if "id" in item and ("text" in item or not _POST_FIELDS.isdisjoint(item)):
        return list(_with_flattened(msgspec.convert(item, _Tweet), default_ms, alt_texts))
    if x_compliance.recognizes(item):
        return x_compliance.decode(item, default_ms)
    if _NOT_POSTS.isdisjoint(item):
        raise Rejected("unknown_format", "`data` is no X API v2 post or compliance event")
    return []


def _with_flattened(tweet: _Tweet, default_ms: int, alt_texts: dict[str, str]) -> Iterator[Post]:
    references = tweet.referenced_tweets or tweet.referenced_posts or []
    for reference in references:
        if reference.text:
            yield from _with_flattened(reference, default_ms, alt_texts)
    edges = ((kind, r.id) for name, kind in _EDGES.items() for r in references if r.type == name)
    kind, parent = next(edges, None) or ("post", None)
    note = tweet.note_tweet or tweet.note_post
    text = with_extras(
        note.text if note else tweet.text,
        link_titles(tweet.entities, "urls", "title"),
        strings_at(tweet.attachments, "media", "alt_text"),  # as twarc2 flattens it
        (alt_texts.get(key, "") for key in strings_at(tweet.attachments, "media_keys")),
    )
    at_ms = epoch_ms(tweet.created_at) if tweet.created_at else default_ms
    first_id = (tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or [tweet.id])[0]
    # Only a reply's conversation starts at one of its ancestors.
    root = tweet.conversation_id if kind == "reply" else None
    own_id = tweet.id if kind == "retweet" else first_id
    author, dated = tweet.author_id, bool(tweet.created_at)
    yield posts.post(own_id, at_ms, kind, parent, text, root, author=author, dated=dated)
    if str(own_id) != str(tweet.id):
        yield posts.edit(first_id, at_ms, text, tweet.id, author, dated)
