"""A cascade's edits and deletes. The texts that they leave do not depend on their order."""

from collections.abc import Mapping

from rumornet.cascade.post import Post


class Amendments:
    __slots__ = ("_latest",)

    def __init__(self) -> None:
        self._latest: dict[str, Post] = {}

    def add(self, amendment: Post, posts: Mapping[str, Post]) -> None:
        """A delete beats every edit, and a later edit an earlier one. No beaten text is kept."""
        post_id = first_version(amendment.parent_id or "", posts)
        if rival := self._latest.get(post_id):
            beaten, amendment = sorted((rival, amendment), key=_precedence)
            beaten.text = ""
        self._latest[post_id] = amendment
        if post := posts.get(post_id):
            self.apply(post)

    def apply(self, post: Post) -> None:
        if post.kind != "retweet" and (amendment := self._latest.get(post.id)):
            post.text = amendment.text

    def deleted(self, post_id: str) -> bool:
        return post_id in self._latest and self._latest[post_id].kind == "delete"


def first_version(post_id: str, posts: Mapping[str, Post]) -> str:
    """On X an edit has a new id, which replies and deletes may name."""
    named = posts.get(post_id)
    return named.parent_id or post_id if named and named.kind == "edit" else post_id


def _precedence(amendment: Post) -> tuple[bool, int, str]:
    return amendment.kind == "delete", amendment.created_ms, amendment.id
