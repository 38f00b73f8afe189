"""rumorwatch's own event."""

from typing import Annotated, Any, Literal

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.times import epoch_ms

EDGE_FIELDS = frozenset({"parent_id", "root_id"})


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    id: str | int
    parent_id: str | int | None = None
    root_id: str | int | None = None
    kind: Kind | Literal["delete"] | None = None
    created_at: str | int | float | None = None
    text: str | None = None
    expected_size: Annotated[int, msgspec.Meta(gt=0, le=10**12)] | None = None


def recognizes(record: dict[str, Any]) -> bool:
    return "id" in record


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    event = msgspec.convert(record, Event)
    if event.kind == "delete":
        raise Rejected("unsupported", "this release does not apply deletes")
    post_id = str(event.id)
    parent_id, root_id = _other_post(event.parent_id, post_id), _other_post(event.root_id, post_id)
    text = event.text or ""
    kind: Kind
    if parent_id is None and root_id is None:
        if event.kind == "retweet":
            raise Ignored("retweet_without_target")
        kind = "post"
    elif event.kind is None or event.kind == "post":
        kind = "reply" if text.strip() else "retweet"
    else:
        kind = event.kind
    created_ms = default_ms if event.created_at is None else epoch_ms(event.created_at)
    own_text = "" if kind == "retweet" else text  # a retweet's text is a copy of its parent's
    return [Post(post_id, created_ms, kind, parent_id, own_text, root_id, event.expected_size)]


def _other_post(named: str | int | None, own_id: str) -> str | None:
    """Producers often give a source itself as its root or parent."""
    if named is None:
        return None
    other = str(named)
    return other if other and other != own_id else None


def encode(post: Post) -> bytes:
    event = Event(
        post.id,
        post.parent_id,
        post.root_id,
        post.kind,
        post.created_ms / 1000,
        post.text or None,
        post.expected_size,
    )
    return msgspec.json.encode(event)
