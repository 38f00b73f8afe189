"""Responses of Bluesky's API: threads, feeds, searches, and the posts in them."""

from collections.abc import Iterator
from typing import Any

from rumornet.cascade.post import Post
from rumorwatch.formats import bluesky, posts
from rumorwatch.formats.extras import strings_at
from rumorwatch.formats.times import epoch_ms

_RESPONSES = ("thread", "feed", "posts", "records")


def recognizes(record: dict[str, Any]) -> bool:
    if "id" in record:
        return False
    if _content(record) or _content(record.get("post")):
        return True
    responses = [record[key] for key in _RESPONSES if isinstance(record.get(key), dict | list)]
    paths = (("uri",), ("post", "uri"))
    uris = (uri for path in paths for uri in strings_at(responses, *path))
    return responses == [[]] or next(uris, "").startswith("at://")


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    return posts.from_each(_views(record), lambda view: [_from_view(view, default_ms)])


def _content(view: Any) -> dict[str, Any] | None:
    """A blocked or missing post has a view too, with no record."""
    if isinstance(view, dict) and str(view.get("uri")).startswith("at://"):
        content = view.get("record") or view.get("value")
        if isinstance(content, dict) and ("text" in content or "subject" in content):
            return content
    return None


def _views(value: Any) -> Iterator[dict[str, Any]]:
    """Every post at any depth: parents, replies and quoted posts have one shape everywhere."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack += reversed(value)
        elif isinstance(value, dict):
            if _content(value):
                yield value
            elif repost := _repost(value):
                stack.append(repost)
            stack += reversed([inner for key, inner in value.items() if key != "author"])


def _repost(item: dict[str, Any]) -> dict[str, Any] | None:
    """A feed shows a repost as the reason that a post is there."""
    reason = item.get("reason")
    did, uri = next(strings_at(reason, "by", "did"), ""), next(strings_at(item, "post", "uri"), "")
    if not (did and uri and isinstance(reason, dict)):
        return None
    # Older responses leave out the repost's own URI.
    own = reason.get("uri") or f"at://{did}/{bluesky.REPOST}/{uri.rpartition('/')[2]}"
    return {"uri": own, "indexedAt": reason.get("indexedAt"), "record": {"subject": {"uri": uri}}}


def _from_view(view: dict[str, Any], default_ms: int) -> Post:
    content = _content(view) or {}
    at = next(strings_at([view.get("indexedAt"), content.get("createdAt")]), None)
    return bluesky.from_record(view["uri"], content, epoch_ms(at) if at else default_ms, bool(at))
