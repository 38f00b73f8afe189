"""What every decoder makes, with the rules that all formats share."""

from collections.abc import Callable, Iterable
from typing import Literal

from rumornet.cascade.post import Kind, Post, kept_text
from rumorwatch.formats.errors import Ignored, IgnoreReason, Rejected
from rumorwatch.formats.ids import Id, account_id, ancestor_id, checked_id

Gap = Literal["text", "time"]

_WORDED = frozenset({"post", "reply", "quote"})


def post(
    own_id: Id,
    created_ms: int,
    kind: Kind,
    parent: Id | None,
    text: str | None,
    root: Id | None = None,
    expected_size: int | None = None,
    author: object = None,
    dated: bool = True,
) -> Post:
    """A `post` that has a parent is a reply if it has text, and otherwise a retweet."""
    post_id = checked_id(own_id)
    parent_id = None if parent is None else ancestor_id(parent, post_id)
    root_id = None if root is None else ancestor_id(root, post_id)
    by = None if author is None else account_id(author)
    if parent_id is None and root_id is None:
        if kind == "retweet":
            raise Ignored("retweet_without_target")
        text = kept_text(text)
        return Post(post_id, created_ms, "post", None, text, None, expected_size, by, dated)
    if kind == "retweet":  # its text is a copy of its parent's
        return Post(post_id, created_ms, kind, parent_id, "", root_id, None, by, dated)
    text = kept_text(text) if text else ""
    if kind == "post":
        kind = "reply" if text else "retweet"
    return Post(post_id, created_ms, kind, parent_id, text, root_id, None, by, dated)


def edit(
    target: Id,
    edited_ms: int,
    text: str | None,
    own_id: Id | None = None,
    author: object = None,
    dated: bool = True,
) -> Post:
    post_id = checked_id(target)
    edit_id = f"{post_id}\0{edited_ms}" if own_id is None else checked_id(own_id)
    if edit_id == post_id:
        raise ValueError("an edit's own id is that of the post that it edits")
    by = account_id(author)
    return Post(edit_id, edited_ms, "edit", post_id, kept_text(text), author=by, dated=dated)


def delete(target: Id) -> Post:
    return Post(checked_id(target), 0, "delete")


def delete_account(account: Id, deleted_ms: int, dated: bool = True) -> Post:
    return Post(checked_id(account), deleted_ms, "delete_account", dated=dated)


def gaps(post: Post) -> tuple[Gap, ...]:
    """What a post should have and lacks. A retweet needs no text, and a delete needs neither."""
    if not post.text and post.kind in _WORDED:
        return ("text",) if post.dated else ("text", "time")
    return () if post.dated or post.kind == "delete_account" else ("time",)


def from_each[Item](items: Iterable[Item], decode: Callable[[Item], Iterable[Post]]) -> list[Post]:
    """The posts of a page. A bad item is rejected, and costs no other."""
    found: list[Post] = []
    problem: Rejected | None = None
    reason: IgnoreReason = "notice"
    for item in items:
        try:
            found += decode(item)
        except Rejected as rejected:
            found += rejected.salvaged
            problem = rejected
        except ValueError as error:
            problem = Rejected("invalid_event", str(error))
        except Ignored as ignored:
            reason = ignored.reason
    if problem:
        raise Rejected(problem.reason, str(problem), found)
    if not found:
        raise Ignored(reason)
    return found
