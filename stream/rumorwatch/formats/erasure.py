"""A stream of posts with the deleted texts taken out, in whatever order the deletes come."""

from collections.abc import Callable, Generator
from contextlib import closing

from rumornet.cascade.post import Post
from rumorwatch.formats import posts

Reading = Callable[[], Generator[tuple[int, Post]]]
"""Gives the same posts each time, each with the time that it arrived."""


def without_erased(read: Reading) -> Generator[Post]:
    """A deleted post stays, with no text, since it joins its replies to their cascade.

    An erased account's posts each get a delete. Only ids of what was deleted or edited are held.
    """
    deleted: set[str] = set()
    first_ids: dict[str, str] = {}
    accounts: dict[str | int | None, tuple[int, int]] = {}
    with closing(read()) as stream:
        for arrived_ms, post in stream:
            if post.kind == "delete":
                deleted.add(post.id)
            elif post.kind == "edit" and post.parent_id:
                first_ids[post.id] = post.parent_id
            elif post.kind == "delete_account":
                before = accounts.get(post.id, (post.created_ms, arrived_ms))
                accounts[post.id] = max(before[0], post.created_ms), max(before[1], arrived_ms)

    def first_id(post_id: str) -> str:
        named = first_ids.get(post_id, post_id)
        return first_ids.get(named, named)  # an edit may name an earlier edit

    deleted |= set(map(first_id, deleted))
    with_account: set[str] = set()
    with closing(read()) as stream:
        for arrived_ms, post in stream if accounts else ():
            # An account can come back. A post is spared only if both made and sent after that.
            erased = accounts.get(post.author)
            if erased and (post.created_ms <= erased[0] or arrived_ms <= erased[1]):
                with_account.add(first_id(post.id))
    with closing(read()) as stream:
        for _, post in stream:
            if (post_id := first_id(post.id)) in deleted or post_id in with_account:
                post.text = ""
            yield post
    yield from map(posts.delete, sorted(with_account - deleted))
