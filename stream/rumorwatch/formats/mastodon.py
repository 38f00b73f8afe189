"""Mastodon statuses, and the frames of its WebSocket and server-sent event streams."""

import re
from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.errors import Ignored
from rumorwatch.formats.extras import strings_at, with_extras
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.posts import Id
from rumorwatch.formats.times import epoch_ms

# Mastodon sanitises content down to a few plain tags, so no HTML parser is needed.
_QUOTE_FALLBACK = re.compile(r'<(p|span) class="quote-inline">.{0,1000}?</a>\s*</\1>')
_BREAK = re.compile(r"<br ?/?>|</(?:p|li|blockquote|pre|h\d)>")
_TAG = re.compile(r"<[^<>]*>")
_MAX_HTML_CHARS = 20_000


class _Status(msgspec.Struct):
    id: Id
    content: str | None = None
    created_at: str | None = None
    edited_at: str | None = None
    in_reply_to_id: Id | None = None
    reblog: "_Status | None" = None
    quote: "_Quote | None" = None
    spoiler_text: Any = None
    card: Any = None
    media_attachments: Any = None


class _Quote(msgspec.Struct):
    quoted_status: _Status | None = None
    quoted_status_id: Id | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if "id" not in record:
        return "event" in record and ("payload" in record or "stream" in record)
    return "in_reply_to_id" in record or "reblog" in record or {"content", "account"} <= {*record}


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
    return _with_embedded(msgspec.convert(status, _Status), default_ms)


def _with_embedded(status: _Status, default_ms: int) -> list[Post]:
    quote = status.quote or _Quote()
    embedded = status.reblog or quote.quoted_status
    found = _with_embedded(embedded, default_ms) if embedded and _shown_text(embedded) else []
    quoted_id = quote.quoted_status.id if quote.quoted_status else quote.quoted_status_id
    edges: list[tuple[Kind, Id | None]] = [
        ("retweet", status.reblog.id if status.reblog else None),
        ("reply", status.in_reply_to_id),
        ("quote", quoted_id),
    ]
    kind, parent = next((edge for edge in edges if edge[1] is not None), None) or ("post", None)
    at_ms = epoch_ms(status.created_at) if status.created_at else default_ms
    text = _shown_text(status)
    found.append(posts.post(status.id, at_ms, kind, parent, text))
    if status.edited_at and kind != "retweet":
        found.append(posts.edit(status.id, epoch_ms(status.edited_at), text))
    return found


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
