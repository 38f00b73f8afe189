"""A cascade's posts. Every answer depends on the set of posts, never on their order."""

from collections.abc import Iterable
from itertools import islice

from rumornet.cascade.amendments import Amendments, first_version
from rumornet.cascade.post import AMENDMENTS, Post
from rumornet.cascade.selection import Selection
from rumornet.cascade.view import CascadeView, draw_view


class Cascade:
    __slots__ = (
        *("_amendments", "_selection"),
        *("newest_ms", "posts", "retweets", "size", "source"),
    )

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        self.posts: dict[str, Post] = {}
        """With the edits and deletes, in the order that they came."""
        self.size = 0
        """Without them. A deleted post still counts, and still joins its children to the rest."""
        self.source: Post | None = None
        self.retweets = 0
        self.newest_ms = 0
        self._amendments: Amendments | None = None
        self._selection: Selection | None = None
        for post in posts:
            self.add(post)

    def add(self, post: Post) -> bool:
        """Constant work. False if the post is already here."""
        if post.id in self.posts:
            return False
        self.posts[post.id] = post
        kind = post.kind
        if kind == "retweet":
            self.retweets += 1
        elif kind in AMENDMENTS:
            self._amendments = self._amendments or Amendments()
            self._amendments.add(post, self.posts)
            self._selection = None
            return True
        else:
            if post.ancestor_id is None:
                self.source = post
            if self._amendments:
                self._amendments.apply(post)
        if post.created_ms > self.newest_ms or not self.size:
            self.newest_ms = post.created_ms
        self.size += 1
        return True

    @property
    def age_ms(self) -> int:
        """From the source to the newest post; 0 while the source is missing."""
        return self.newest_ms - self.source.created_ms if self.source else 0

    def deleted(self, post_id: str) -> bool:
        return self._amendments is not None and self._amendments.deleted(post_id)

    def added_since(self, count: int) -> list[Post]:
        """The posts after the first `count`, without walking past those."""
        return list(islice(reversed(self.posts.values()), len(self.posts) - count))[::-1]

    def parent_of(self, post: Post) -> str:
        return first_version(post.parent_id or "", self.posts)

    def shown(self) -> list[Post]:
        """The responses that the view numbers from 1."""
        earliest, late = self._select(self.source).shown() if self.source else ([], [])
        return earliest + late

    def view(self) -> CascadeView | None:
        """The source and the earliest responses; None while the source is missing."""
        if self.source is None:
            return None
        selection = self._select(self.source)
        earliest, late = selection.shown()
        if self._amendments:
            parent_ids: list[str | None] = [self.parent_of(post) for post in earliest]
        else:
            parent_ids = [post.parent_id for post in earliest]
        view = draw_view(self.source, earliest, parent_ids, self.size, self.age_ms, late)
        shown = earliest + late
        for number in view.all_replies():
            if count := selection.reposts_of(shown[number - 1].id):
                view.reposts[number] = count
        return view

    def _select(self, source: Post) -> Selection:
        selection = self._selection = self._selection or Selection()
        fresh = self.added_since(selection.offered)
        responses = [post for post in fresh if post is not source and post.kind not in AMENDMENTS]
        selection.offer(responses, source.id, self.parent_of)
        selection.offered = len(self.posts)
        return selection
