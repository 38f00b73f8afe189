"""Records to posts. Each record's format is recognised by itself."""

from types import ModuleType
from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import (
    bluesky,
    bluesky_views,
    connect,
    mastodon,
    native,
    rows,
    twitter_v1,
    wrappers,
    x_compliance,
    x_v2,
)
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.posts import from_each, gaps

__all__ = ["MAX_RECORD_BYTES", "decode", "gaps", "reader_of", "too_large"]

MAX_RECORD_BYTES = 16_000_000
_MAX_DETAIL_CHARS = 200

_FORMATS = (twitter_v1, x_compliance, bluesky, mastodon, x_v2, bluesky_views, rows)
_exact_event = msgspec.json.Decoder(native.ExactEvent).decode


def decode(value: bytes | None, default_ms: int, key: bytes | None = None) -> list[Post]:
    """Raises only `Rejected` or `Ignored`. `default_ms` is the time of a post that gives none."""
    if value and len(value) > MAX_RECORD_BYTES:
        raise too_large()
    try:
        try:
            return [native.to_post(_exact_event(value or b""), default_ms)]
        except ValueError:
            return _decode_any(value, default_ms, key)
    except Rejected, Ignored, MemoryError:
        raise
    except Exception as error:  # decoding is pure, so this record would fail in the same way again
        raise Rejected("invalid_event", str(error)[:_MAX_DETAIL_CHARS]) from error


def too_large() -> Rejected:
    return Rejected("too_large", f"the record is over {MAX_RECORD_BYTES:,} bytes")


def reader_of(record: dict[str, Any]) -> ModuleType | None:
    if rows.names_an_edge(record):
        return rows
    for reader in (connect, rows) if rows.renames_its_id(record) else _FORMATS:
        if reader.recognizes(record):
            return reader
    return None


def _decode_any(value: bytes | None, default_ms: int, key: bytes | None) -> list[Post]:
    if value is None:
        record = None
    elif not value or value.isspace() or value.startswith(b":"):
        raise Ignored("keep_alive")
    elif value.startswith(b"event:"):
        record = mastodon.frame_of(value)
    else:
        record = connect.unwrap(parse_json(value))
    if record is None:
        if deleted := connect.from_key(key):
            return deleted
        raise Rejected("empty", "the record has no value")
    return _decode_record(record, default_ms)


def _decode_record(record: Any, default_ms: int) -> list[Post]:
    if not isinstance(record, dict):
        raise Rejected("unknown_format", "the record is JSON, but not an object")
    if (inner := wrappers.inside(record)) is not None:
        return from_each(inner, lambda item: _decode_record(item, default_ms))
    if reader := reader_of(record):
        found: list[Post] = reader.decode(record, default_ms)
        return found
    raise Rejected("unknown_format", "the record has no `id`, and is of no format that we read")
