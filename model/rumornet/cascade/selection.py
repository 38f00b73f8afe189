"""Which of a cascade's posts a view shows. Each post is sorted in once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter

from rumornet.cascade.post import Post
from rumornet.cascade.view import MAX_NODES, MAX_REPLY_TEXTS

_time_and_content = attrgetter("created_ms", "kind", "text")


class _Earliest:
    """At most `limit` posts, whatever the order in which they are offered."""

    __slots__ = ("_limit", "_ranked")

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._ranked: list[Post] = []

    def offer(self, posts: Iterable[Post]) -> None:
        self._ranked += posts
        self._ranked.sort(key=_time_and_content)
        del self._ranked[self._limit + 1 :]

    def posts(self) -> list[Post]:
        ranked, shown = self._ranked, len(self._ranked)
        # Only arrival or ids could choose among posts that tie at the cut, so all of them go.
        if shown > self._limit:
            cut = _time_and_content(ranked[-1])
            while shown and _time_and_content(ranked[shown - 1]) == cut:
                shown -= 1
        return ranked[:shown]


class Selection:
    __slots__ = ("_answers", "_reposts", "_responses")

    def __init__(self) -> None:
        self._responses = _Earliest(MAX_NODES - 1)
        self._answers = _Earliest(MAX_REPLY_TEXTS)
        self._reposts: defaultdict[str, list[str]] = defaultdict(list)

    def offer(
        self, responses: list[Post], source_id: str, parent_of: Callable[[Post], str]
    ) -> None:
        self._responses.offer(responses)
        answers = []
        for post in responses:
            parent_id = post.parent_id and parent_of(post)
            if parent_id and parent_id != source_id:
                if post.kind == "retweet":
                    self._reposts[parent_id].append(post.id)
            elif post.text:
                answers.append(post)
        self._answers.offer(answers)

    def shown(self) -> tuple[list[Post], list[Post]]:
        """The earliest responses, and the earliest answers to the source that are not among them.

        Without the second, a burst of reposts would push every denial out of sight.
        """
        earliest, answers = self._responses.posts(), self._answers.posts()
        ids = {post.id for post in earliest} if answers else ()
        return earliest, [post for post in answers if post.id not in ids]

    def reposts_of(self, reply_id: str) -> int:
        """With the reposts of those."""
        found = [reply_id]
        for post_id in found:
            found += self._reposts.get(post_id, ())
        return len(found) - 1
