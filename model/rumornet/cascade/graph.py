"""A cascade's posts. Every answer depends on the set of posts, never on their order."""

from collections.abc import Iterable, MutableMapping
from itertools import islice

from rumornet.cascade.amendments import Amendments, first_version
from rumornet.cascade.post import AMENDMENTS, Post
from rumornet.cascade.selection import Selection
from rumornet.cascade.view import CascadeView, draw_view

_OFFERED_AT_ONCE = 1024


class Cascade:
    __slots__ = (
        *("_selection", "_unoffered", "amendments"),
        *("newest_ms", "posts", "retweets", "size", "source"),
    )

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        self.posts: MutableMapping[str, Post] = {}
        """With the edits and deletes. Only a view reads them all, so they may be on disk."""
        self.size = 0
        """Without them. A deleted post still counts, and still joins its children to the rest."""
        self.source: Post | None = None
        self.retweets = 0
        self.newest_ms = 0
        self.amendments: Amendments | None = None
        self._selection: Selection | None = None
        self._unoffered: list[Post] | None = None
        for post in posts:
            self.add(post)

    def add(self, post: Post) -> bool:
        """Constant work. False if the post is already here."""
        posts = self.posts
        if post.id in posts:
            return False
        posts[post.id] = post
        kind = post.kind
        if kind == "retweet":
            self.retweets += 1
        elif kind in AMENDMENTS:
            self.amendments = self.amendments or Amendments({})
            self.amendments.add(post, posts)
            self.source = self.source and posts[self.source.id]
            self._selection = self._unoffered = None
            return True
        else:
            if post.ancestor_id is None:
                self.source = post
            if self.amendments:
                self.amendments.apply(post, posts)
        if post.created_ms > self.newest_ms or not self.size:
            self.newest_ms = post.created_ms
        self.size += 1
        if (unoffered := self._unoffered) is not None:
            unoffered.append(post)
            if len(unoffered) == _OFFERED_AT_ONCE and self.source:
                self._select(self.source)
        return True

    @property
    def age_ms(self) -> int:
        """From the source to the newest post; 0 while the source is missing."""
        return self.newest_ms - self.source.created_ms if self.source else 0

    def deleted(self, post_id: str) -> bool:
        return self.amendments is not None and self.amendments.deleted(post_id, self.posts)

    def parent_of(self, post: Post) -> str:
        parent_id = post.parent_id or ""
        if self.amendments is None or (self.source and parent_id == self.source.id):
            return parent_id
        return first_version(parent_id, self.posts)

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
        if self.amendments:
            parent_ids: list[str | None] = [self.parent_of(post) for post in earliest]
        else:
            parent_ids = [post.parent_id for post in earliest]
        return draw_view(
            self.source, earliest, parent_ids, self.size, self.age_ms, late, selection.reposts_of
        )

    def _select(self, source: Post) -> Selection:
        fresh = iter(self.posts.values() if self._unoffered is None else self._unoffered)
        selection = self._selection = self._selection or Selection()
        while some := list(islice(fresh, _OFFERED_AT_ONCE)):
            responses = [p for p in some if p.id != source.id and p.kind not in AMENDMENTS]
            selection.offer(responses, source.id, self.parent_of)
        self._unoffered = []
        return selection
