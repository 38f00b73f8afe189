"""Bluesky Jetstream events, of versions 1 and 2."""

import re
from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.extras import strings_at, with_extras
from rumorwatch.formats.times import epoch_ms

_POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
_HOSTING_TROUBLE = ("desynchronized", "throttled")  # the account has taken nothing back
_TID = re.compile("[2-7a-j][2-7a-z]{12}")
_TID_DIGITS = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
_LATE_MS = 3_600_000


class _Reference(msgspec.Struct):
    uri: str | None = None
    record: _Reference | None = None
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
    record: dict[str, Any] | None = None


class _Account(msgspec.Struct):
    active: bool
    status: str | None = None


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
    version_one = "kind" in record
    event = msgspec.convert(
        record if version_one else record.get("payload", record), dict[str, Any]
    )
    kind = event["kind"] if version_one else str(event.get("$type")).rpartition("#")[2]
    if kind not in ("commit", "account"):
        raise Ignored("notice")
    if version_one:
        one = msgspec.convert(event, _VersionOne)
        did, seen_ms, dated = one.did, epoch_ms(one.time_us), True
    else:
        two = msgspec.convert(event, _VersionTwo)
        did, seen_ms, dated = (
            two.did,
            epoch_ms(two.time) if two.time else default_ms,
            bool(two.time),
        )
    if kind == "commit":
        commit = msgspec.convert(event.get("commit") if version_one else event, _Commit)
        return [_from_commit(commit, did, seen_ms, dated)]
    account = msgspec.convert(event.get("account"), _Account)
    if account.active or account.status in _HOSTING_TROUBLE:
        raise Ignored("notice")
    return [posts.delete_account(did, seen_ms, dated)]


def _from_commit(commit: _Commit, did: str, seen_ms: int, dated: bool) -> Post:
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    if commit.collection == _POST and commit.operation == "delete":  # a repost has no text to lose
        return posts.delete(uri)
    if not commit.record or commit.collection not in (_POST, REPOST):
        raise Ignored("not_a_post")
    post = from_record(uri, commit.record, seen_ms, dated)
    if commit.collection == _POST and commit.operation == "update":
        return posts.edit(uri, seen_ms, post.text, author=did, dated=dated)
    return post


def from_record(uri: str, fields: dict[str, Any], seen_ms: int, dated: bool) -> Post:
    did, _, path = uri.removeprefix("at://").partition("/")
    collection, _, rkey = path.partition("/")
    if collection not in (_POST, REPOST):
        raise Ignored("not_a_post")
    record = msgspec.convert(fields, _Record)
    kind: Kind
    if collection == REPOST:
        subject = record.subject.uri if record.subject else None
        via = record.via.uri if record.via else None
        kind, parent, root = "retweet", via or subject, via and subject
    elif record.reply:
        kind, parent, root = "reply", record.reply.parent.uri, record.reply.root.uri
    else:
        kind, parent, root = "quote", _quoted_post(record.embed), None
    at_ms = _posted_ms(rkey, fields.get("createdAt"), seen_ms)
    text = _shown_text(record.text, fields.get("embed"))
    return posts.post(uri, at_ms, kind, parent, text, root, author=did, dated=dated)


def _posted_ms(rkey: str, created_at: Any, seen_ms: int) -> int:
    """When it was seen, since `createdAt` is the client's clock.

    But a resync sends all of an account's old posts as new ones, with no mark. A post is taken to
    be old if both `createdAt` and the time in its key say so.
    """
    if not _TID.fullmatch(rkey) or not isinstance(created_at, str):
        return seen_ms
    keyed_ms = (int(rkey.translate(_TID_DIGITS), 32) >> 10) // 1000
    if keyed_ms > seen_ms - _LATE_MS:
        return seen_ms
    try:
        own_ms = max(keyed_ms, epoch_ms(created_at))
    except ValueError:
        own_ms = keyed_ms
    return seen_ms if own_ms > seen_ms - _LATE_MS else own_ms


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
