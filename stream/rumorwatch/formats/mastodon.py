"""Statuses of Mastodon, Akkoma and Pleroma, and the frames of their two kinds of stream."""

import re
from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.extras import strings_at, with_extras
from rumorwatch.formats.ids import Id
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.times import epoch_ms

# Mastodon sanitises content down to a few plain tags, so no HTML parser is needed.
_QUOTE_FALLBACK = re.compile(r'<(p|span) class="quote-inline">.{0,1000}?</a>\s*</\1>')
_BREAK = re.compile(r"<br ?/?>|</(?:p|li|blockquote|pre|h\d)>")
_TAG = re.compile(r"<[^<>]*>")
_MAX_HTML_CHARS = 20_000
_OPEN = (None, "public", "unlisted")
_CLOSED = re.compile(rb'visibility\\*"\s*:\s*\\*"(?!public|unlisted)')  # a frame escapes its quotes


class _Status(msgspec.Struct):
    id: Id
    content: str | None = None
    created_at: str | None = None
    edited_at: str | None = None
    in_reply_to_id: Id | None = None
    reblog: _Status | None = None
    quote: dict[str, Any] | None = None
    quote_id: Id | None = None
    pleroma: _Pleroma | None = None
    visibility: Any = None
    account: Any = None
    spoiler_text: Any = None
    card: Any = None
    media_attachments: Any = None


class _Quote(msgspec.Struct):
    quoted_status: _Status | None = None
    quoted_status_id: Id | None = None


class _Pleroma(msgspec.Struct):
    quote: dict[str, Any] | None = None
    quote_id: Id | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if "id" not in record:
        return "event" in record and ("payload" in record or "stream" in record)
    if "reblog" in record:
        return True
    # A sheet may have these names too, with plain values.
    is_html = "in_reply_to_id" in record and str(record.get("content")).startswith("<")
    return is_html or ("content" in record and isinstance(record.get("account"), dict))


def may_hold_private(value: bytes) -> bool:
    """Anywhere in it: notifications, conversations, contexts and quotes embed statuses."""
    return _CLOSED.search(value) is not None


def frame_of(event: bytes) -> dict[str, Any]:
    """A server-sent event, as the frame that the WebSocket would have sent."""
    fields = [line.decode().partition(":") for line in event.splitlines()]
    name, data = ([v.strip() for key, _, v in fields if key == k] for k in ("event", "data"))
    return {"event": "".join(name), "payload": "\n".join(data)}


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    status: Any = record
    if "id" not in record:
        payload = record.get("payload")
        if record["event"] == "delete":
            return [posts.delete(msgspec.convert(payload, Id))]
        if record["event"] not in ("update", "status.update"):
            raise Ignored("notice")
        status = parse_json(payload.encode()) if isinstance(payload, str) else payload
    if isinstance(status, dict) and status.get("visibility") not in _OPEN:
        raise Ignored("private")  # before it is checked, since a reject may quote it
    return _with_embedded(msgspec.convert(status, _Status), default_ms)


def _with_embedded(status: _Status, default_ms: int, embedded: bool = False) -> list[Post]:
    text = _shown_text(status)
    if embedded and (not text or status.visibility not in _OPEN):
        return []
    quoted, quoted_id = _quoted(status)
    inner = status.reblog or quoted
    found = _with_embedded(inner, default_ms, embedded=True) if inner else []
    edges: list[tuple[Kind, Id | None]] = [
        ("retweet", status.reblog.id if status.reblog else None),
        ("reply", status.in_reply_to_id),
        ("quote", quoted.id if quoted else quoted_id),
    ]
    kind, parent = next((edge for edge in edges if edge[1] is not None), None) or ("post", None)
    at_ms = epoch_ms(status.created_at) if status.created_at else default_ms
    author = status.account.get("id") if isinstance(status.account, dict) else None
    dated = bool(status.created_at)
    found.append(posts.post(status.id, at_ms, kind, parent, text, author=author, dated=dated))
    if status.edited_at and kind != "retweet":
        found.append(posts.edit(status.id, epoch_ms(status.edited_at), text, author=author))
    return found


def _quoted(status: _Status) -> tuple[_Status | None, Id | None]:
    """Mastodon's `quote` wraps the status. Akkoma's is the status, as is `pleroma.quote`."""
    holder = status if status.quote or status.quote_id else status.pleroma or status
    if holder.quote and "id" not in holder.quote:
        quote = msgspec.convert(holder.quote, _Quote)
        return quote.quoted_status, quote.quoted_status_id or holder.quote_id
    return msgspec.convert(holder.quote, _Status) if holder.quote else None, holder.quote_id


def _shown_text(status: _Status) -> str:
    return with_extras(
        _without_tags(status.content or ""),
        strings_at(status.spoiler_text),
        strings_at(status.card, "title"),
        strings_at(status.media_attachments, "description"),
    )


def _without_tags(content: str) -> str:
    """Entities stay, as in Twitter's texts: the model's normalisation decodes them, once."""
    content = _QUOTE_FALLBACK.sub("", content[:_MAX_HTML_CHARS])
    return _TAG.sub("", _BREAK.sub("\n", content))
