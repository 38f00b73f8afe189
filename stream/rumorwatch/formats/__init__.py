"""Records to posts. Each record's format is recognised by itself."""

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import bluesky, connect, mastodon, native, twitter_v1, x_v2
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.json_text import parse_json

MAX_RECORD_BYTES = 16_000_000
_MAX_DETAIL_CHARS = 200

_FORMATS = (twitter_v1, bluesky, mastodon, x_v2, connect, native)
_exact_event = msgspec.json.Decoder(native.ExactEvent).decode


def decode(value: bytes | None, default_ms: int, key: bytes | None = None) -> list[Post]:
    """Raises only `Rejected` or `Ignored`. `default_ms` is the time of a post that gives none."""
    if value and len(value) > MAX_RECORD_BYTES:
        raise Rejected("too_large", f"the record is over {MAX_RECORD_BYTES:,} bytes")
    try:
        try:
            event = _exact_event(value or b"")
        except ValueError:
            return _decode_any(value, default_ms, key)
        return [native.to_post(event, default_ms)]
    except (Rejected, Ignored, MemoryError):
        raise
    except Exception as error:  # decoding is pure, so this record would fail in the same way again
        raise Rejected("invalid_event", str(error)[:_MAX_DETAIL_CHARS]) from error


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
    if not isinstance(record, dict):
        raise Rejected("unknown_format", "the record is JSON, but not an object")
    for reader in (native,) if native.names_an_edge(record) else _FORMATS:
        if reader.recognizes(record):
            found: list[Post] = reader.decode(record, default_ms)
            return found
    raise Rejected("unknown_format", "the record has no `id`, and is of no format that we read")
