"""A cascade's edits and deletes. The texts that they leave do not depend on their order."""

from collections.abc import Mapping, MutableMapping

from rumornet.cascade.post import Post


class Amendments:
    """A post that changes is put back into `posts`, which may be kept on disk."""

    __slots__ = ("latest",)

    def __init__(self, latest: MutableMapping[str, str]) -> None:
        self.latest = latest
        """For each amended post, the id of the amendment that stands."""

    def add(self, amendment: Post, posts: MutableMapping[str, Post]) -> None:
        """A delete beats every edit, and a later edit an earlier one. No beaten text is kept."""
        post_id = amendment.parent_id = first_version(amendment.parent_id or "", posts)
        if rival_id := self.latest.get(post_id):
            beaten, amendment = sorted((posts[rival_id], amendment), key=_precedence)
            beaten.text = ""
            posts[beaten.id] = beaten
        self.latest[post_id] = amendment.id
        if post := posts.get(post_id):
            self.apply(post, posts)

    def apply(self, post: Post, posts: MutableMapping[str, Post]) -> None:
        if post.kind != "retweet" and (amendment_id := self.latest.get(post.id)):
            post.text = posts[amendment_id].text
            posts[post.id] = post

    def deleted(self, post_id: str, posts: Mapping[str, Post]) -> bool:
        amendment_id = self.latest.get(post_id)
        return amendment_id is not None and posts[amendment_id].kind == "delete"


def first_version(post_id: str, posts: Mapping[str, Post]) -> str:
    """On X an edit has a new id, which replies and deletes may name."""
    named = posts.get(post_id)
    return named.parent_id or post_id if named and named.kind == "edit" else post_id


def _precedence(amendment: Post) -> tuple[bool, int, str]:
    return amendment.kind == "delete", amendment.created_ms, amendment.id
