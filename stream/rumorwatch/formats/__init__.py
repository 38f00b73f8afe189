"""Records to posts. Each record's format is recognised by itself."""

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import native, twitter_v1
from rumorwatch.formats.errors import Rejected

MAX_RECORD_BYTES = 1_000_000
MAX_ID_CHARS = 256

_FORMATS = (twitter_v1, native)
# These formats have an `id` too, so their responses would pass for native source posts.
_FOREIGN_EDGES = {
    "referenced_tweets": "X API v2",
    "referenced_posts": "X API v2",
    "reblog": "Mastodon",
    "in_reply_to_id": "Mastodon",
}
BOM = b"\xef\xbb\xbf"


def decode(value: bytes | None, default_ms: int) -> list[Post]:
    """Raises `Rejected` or `Ignored`. `default_ms` is the time of a post that gives none."""
    if not value:
        raise Rejected("empty", "the record has no value")
    if len(value) > MAX_RECORD_BYTES:
        raise Rejected("too_large", f"the record is over {MAX_RECORD_BYTES:,} bytes")
    try:
        record = msgspec.json.decode(value.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise Rejected("invalid_json", str(error)) from None
    if not isinstance(record, dict):
        raise Rejected("unknown_format", "the record is JSON, but not an object")
    if not _FOREIGN_EDGES.keys().isdisjoint(record) and native.EDGE_FIELDS.isdisjoint(record):
        name = next(name for field, name in _FOREIGN_EDGES.items() if field in record)
        raise Rejected("unknown_format", f"this release does not read {name} posts")
    for reader in _FORMATS:
        if reader.recognizes(record):
            try:
                posts: list[Post] = reader.decode(record, default_ms)
            except (ValueError, OverflowError, RecursionError) as error:
                raise Rejected("invalid_event", str(error)[:200]) from None
            for post in posts:
                _check_ids(post)
            return posts
    raise Rejected("unknown_format", "the record has no `id` and is not a Twitter v1.1 message")


def _check_ids(post: Post) -> None:
    if not post.id:
        raise Rejected("invalid_event", "`id` is empty")
    if max(len(post.id), len(post.parent_id or ""), len(post.root_id or "")) > MAX_ID_CHARS:
        raise Rejected("too_large", f"an id is over {MAX_ID_CHARS} characters")
