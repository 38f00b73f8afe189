"""rumorwatch's own event."""

from typing import Annotated, Literal

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.ids import Id, is_null
from rumorwatch.formats.times import epoch_ms


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    """One post, an edit or delete of one, or the delete of an account."""

    id: Id | None = None
    parent_id: Id | None = None
    root_id: Id | None = None
    kind: Kind | Literal["edit", "delete"] | None = None
    created_at: str | int | float | None = None
    text: str | None = None
    expected_size: Annotated[float, msgspec.Meta(ge=1, le=10**12)] | None = None
    edit_id: Id | None = None
    author_id: Id | None = None


class ExactEvent(Event, forbid_unknown_fields=True, gc=False):
    """A record that decodes as this can be of no other format."""


_ACCOUNT_DELETE = {"required": ["kind", "author_id"], "properties": {"kind": {"const": "delete"}}}
PUBLISHED = Annotated[
    Event, msgspec.Meta(extra_json_schema={"anyOf": [{"required": ["id"]}, _ACCOUNT_DELETE]})
]
"""The event for its JSON Schema."""


def to_post(event: Event, default_ms: int) -> Post:
    kind, own_id, time = event.kind or "post", event.id, event.created_at
    if kind == "delete" and own_id is not None:
        return posts.delete(own_id)
    at_ms = default_ms if time is None else epoch_ms(time)
    if own_id is None or kind == "delete":
        if kind != "delete" or event.author_id is None or is_null(event.author_id):
            raise ValueError("its `id` is empty")
        return posts.delete_account(event.author_id, at_ms, time is not None)
    if kind == "edit":
        edit_id = None if is_null(event.edit_id) else event.edit_id
        return posts.edit(own_id, at_ms, event.text, edit_id, event.author_id, time is not None)
    return posts.post(
        own_id,
        at_ms,
        kind,
        event.parent_id,
        event.text,
        event.root_id,
        round(event.expected_size) if event.expected_size else None,  # pandas writes 90.0
        event.author_id,
        time is not None,
    )


def encode(post: Post) -> bytes:
    at_s = post.created_ms / 1000 if post.dated else None
    if post.kind == "delete":
        return msgspec.json.encode(Event(post.id, kind="delete"))
    if post.kind == "delete_account":
        return msgspec.json.encode(Event(kind="delete", created_at=at_s, author_id=post.id))
    event = Event(post.id, None, None, post.kind, at_s, post.text or None, author_id=post.author)
    if post.kind == "edit":
        event.id, event.edit_id = post.parent_id or "", None if "\0" in post.id else post.id
    else:
        event.parent_id, event.root_id = post.parent_id, post.root_id
        event.expected_size = post.expected_size
    return msgspec.json.encode(event)
