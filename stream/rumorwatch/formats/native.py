"""rumorwatch's own event."""

from typing import Annotated, Any

import msgspec

from rumornet.cascade.post import Amendment, Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.posts import Id
from rumorwatch.formats.times import epoch_ms


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    """One post, or an edit or delete of one."""

    id: Id
    parent_id: Id | None = None
    root_id: Id | None = None
    kind: Kind | Amendment | None = None
    created_at: str | int | float | None = None
    text: str | None = None
    expected_size: Annotated[float, msgspec.Meta(ge=1, le=10**12)] | None = None
    edit_id: Id | None = None


class ExactEvent(Event, forbid_unknown_fields=True, gc=False):
    """A record that decodes as this can be of no other format."""

    author_id: Id | None = None


def names_an_edge(record: dict[str, Any]) -> bool:
    return "parent_id" in record or "root_id" in record


def recognizes(record: dict[str, Any]) -> bool:
    return "id" in record


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    return [to_post(msgspec.convert(record, Event), default_ms)]


def to_post(event: Event, default_ms: int) -> Post:
    kind = event.kind or "post"
    if kind == "delete":
        return posts.delete(event.id)
    at_ms = default_ms if event.created_at is None else epoch_ms(event.created_at)
    if kind == "edit":
        return posts.edit(event.id, at_ms, event.text, event.edit_id)
    size = round(event.expected_size) if event.expected_size else None  # pandas writes 90.0
    return posts.post(event.id, at_ms, kind, event.parent_id, event.text, event.root_id, size)


def encode(post: Post) -> bytes:
    event = Event(post.id, None, None, post.kind, post.created_ms / 1000, post.text or None)
    if post.kind == "edit":
        event.id, event.edit_id = post.parent_id or "", None if "\0" in post.id else post.id
    else:
        event.parent_id, event.root_id = post.parent_id, post.root_id
        event.expected_size = post.expected_size
    return msgspec.json.encode(event)
