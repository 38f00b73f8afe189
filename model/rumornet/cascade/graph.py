"""A cascade's posts. Every answer depends on the set of posts, never on their order."""

import heapq
from collections.abc import Iterable
from itertools import islice
from operator import attrgetter

from rumornet.cascade.post import Post
from rumornet.cascade.view import MAX_NODES, CascadeView, draw_view

_time_and_content = attrgetter("created_ms", "kind", "text")


class Cascade:
    __slots__ = ("_earliest", "_newest_ms", "_ranked", "posts", "retweets", "source")

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        self.posts: dict[str, Post] = {}
        self.source: Post | None = None
        self.retweets = 0
        self._newest_ms = 0
        self._earliest: tuple[Post, ...] = ()
        self._ranked = 0
        for post in posts:
            self.add(post)

    def __len__(self) -> int:
        return len(self.posts)

    def add(self, post: Post) -> bool:
        """Constant work. False if the post is already here."""
        if post.id in self.posts:
            return False
        if post.created_ms > self._newest_ms or not self.posts:
            self._newest_ms = post.created_ms
        self.posts[post.id] = post
        if post.ancestor_id is None:
            self.source = post
        elif post.kind == "retweet":
            self.retweets += 1
        return True

    @property
    def age_ms(self) -> int:
        """From the source to the newest post; 0 while the source is missing."""
        return self._newest_ms - self.source.created_ms if self.source else 0

    def added_since(self, count: int) -> list[Post]:
        """The posts after the first `count`, without walking past those."""
        return list(islice(reversed(self.posts.values()), len(self.posts) - count))[::-1]

    def view(self) -> CascadeView | None:
        """The source and the earliest responses; None while the source is missing."""
        if self.source is None:
            return None
        fresh = [post for post in self.added_since(self._ranked) if post is not self.source]
        earliest = heapq.nsmallest(MAX_NODES, [*self._earliest, *fresh], key=_time_and_content)
        self._earliest, self._ranked = tuple(earliest), len(self.posts)
        if len(earliest) == MAX_NODES:
            # Only arrival or ids could choose among posts that tie at the cut, so all of them go.
            cut = _time_and_content(earliest[-1])
            earliest = [post for post in earliest if _time_and_content(post) < cut]
        return draw_view(self.source, earliest, len(self.posts), self.age_ms)
