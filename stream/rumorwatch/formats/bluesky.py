"""Bluesky Jetstream events, of versions 1 and 2."""

from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.extras import strings_at, with_extras
from rumorwatch.formats.times import epoch_ms

_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"


class _Reference(msgspec.Struct):
    uri: str | None = None
    record: "_Reference | None" = None
    """A quote with media has its reference one level down."""


class _Reply(msgspec.Struct):
    root: _Reference
    parent: _Reference


class _Record(msgspec.Struct):
    text: str | None = None
    reply: _Reply | None = None
    embed: _Reference | None = None
    subject: _Reference | None = None
    via: _Reference | None = None


class _Commit(msgspec.Struct):
    operation: str
    collection: str
    rkey: str
    record: dict[str, Any] = {}


class _VersionOne(msgspec.Struct):
    did: str
    time_us: int


class _VersionTwo(msgspec.Struct):
    did: str
    time: str | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if "id" in record:
        return False
    if "did" in record and "kind" in record:
        return True
    kind = str(record.get("$type"))
    return kind in ("message", "error") or kind.startswith("network.bsky.jetstream.")


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if "kind" in record:
        if record["kind"] != "commit":
            raise Ignored("notice")
        one = msgspec.convert(record, _VersionOne)
        return _from_commit(record.get("commit"), one.did, epoch_ms(one.time_us))
    event = msgspec.convert(record.get("payload", record), dict[str, Any])
    if not str(event.get("$type")).endswith("#commit"):
        raise Ignored("notice")
    two = msgspec.convert(event, _VersionTwo)
    return _from_commit(event, two.did, epoch_ms(two.time) if two.time else default_ms)


def _from_commit(fields: Any, did: str, seen_ms: int) -> list[Post]:
    """A post's time is when Jetstream saw it: `createdAt` is the client's clock."""
    commit = msgspec.convert(fields, _Commit)
    if commit.collection not in (_POST, _REPOST):
        raise Ignored("not_a_post")
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        if commit.collection == _REPOST:  # it has no text to remove
            raise Ignored("not_a_post")
        return [posts.delete(uri)]
    record = msgspec.convert(commit.record, _Record)
    if commit.collection == _REPOST:
        subject = record.subject.uri if record.subject else None
        via = record.via.uri if record.via else None
        return [posts.post(uri, seen_ms, "retweet", via or subject, None, via and subject)]
    text = _shown_text(record.text, commit.record.get("embed"))
    if commit.operation == "update":
        return [posts.edit(uri, seen_ms, text)]
    if record.reply:
        parent, root = record.reply.parent.uri, record.reply.root.uri
        return [posts.post(uri, seen_ms, "reply", parent, text, root)]
    quoted = _quoted_post(record.embed)
    kind: Kind = "quote" if quoted else "post"
    return [posts.post(uri, seen_ms, kind, quoted, text)]


def _shown_text(text: str | None, embed: Any) -> str | None:
    if not isinstance(embed, dict):
        return text
    embeds = [embed, embed.get("media")]  # the second, in a quote with media
    paths = (("external", "title"), ("images", "alt"), ("alt",))
    return with_extras(text, *(strings_at(embeds, *path) for path in paths))


def _quoted_post(embed: _Reference | None) -> str | None:
    """An embed can also be a feed or a list."""
    while embed and not embed.uri:
        embed = embed.record
    return embed.uri if embed and f"/{_POST}/" in str(embed.uri) else None
