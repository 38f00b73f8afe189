"""What every decoder makes, with the rules that all formats share."""

import re

from rumornet.cascade.post import Kind, Post, kept_text
from rumorwatch.formats.errors import Ignored, Rejected

MAX_ID_CHARS = 256
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")

Id = str | int


def checked_id(value: Id) -> str:
    text = str(value)
    if len(text) > MAX_ID_CHARS:
        raise Rejected("too_large", f"an id is over {MAX_ID_CHARS} characters")
    if not text or "\0" in text:
        raise ValueError("an id is empty, or has a NUL")
    if "+" in text and _ROUNDED.fullmatch(text):
        raise ValueError(f"the id {text} was rounded; in a spreadsheet, keep ids as text")
    return text


def post(
    own_id: Id,
    created_ms: int,
    kind: Kind,
    parent: Id | None,
    text: str | None,
    root: Id | None = None,
    expected_size: int | None = None,
) -> Post:
    """A `post` that has a parent is a reply if it has text, and otherwise a retweet."""
    post_id = checked_id(own_id)
    parent_id = None if parent is None or parent == "" else checked_id(parent)
    root_id = None if root is None or root == "" else checked_id(root)
    # Producers often give a source itself as its root or parent.
    if parent_id == post_id:
        parent_id = None
    if root_id == post_id:
        root_id = None
    if parent_id is None and root_id is None:
        if kind == "retweet":
            raise Ignored("retweet_without_target")
        return Post(post_id, created_ms, "post", None, kept_text(text), None, expected_size)
    if kind == "retweet":  # its text is a copy of its parent's
        return Post(post_id, created_ms, kind, parent_id, "", root_id)
    text = kept_text(text)
    if kind == "post":
        kind = "reply" if text else "retweet"
    return Post(post_id, created_ms, kind, parent_id, text, root_id)


def edit(target: Id, edited_ms: int, text: str | None, own_id: Id | None = None) -> Post:
    post_id = checked_id(target)
    edit_id = f"{post_id}\0{edited_ms}" if own_id is None else checked_id(own_id)
    if edit_id == post_id:
        raise ValueError("an edit's own id is that of the post that it edits")
    return Post(edit_id, edited_ms, "edit", post_id, kept_text(text))


def delete(target: Id) -> Post:
    return Post(checked_id(target), 0, "delete")
