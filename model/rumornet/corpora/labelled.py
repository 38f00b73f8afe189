"""What every corpus reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from rumornet.cascade.post import Post

_STAND_IN_REPOSTS = 8
_STAND_IN_GAP_MS = 30_000


def plain_reposts(source: Post, count: int, gap_ms: int) -> list[Post]:
    return [
        Post(f"{source.id}/{n}", source.created_ms + n * gap_ms, "retweet", source.id)
        for n in range(1, count + 1)
    ]


@dataclass(frozen=True)
class LabelledCascade:
    posts: list[Post]
    """The source, then the responses in time order."""
    label: str
    corpus: str
    story: str
    """Shared by cascades about one claim or event; the cascade's id where that is not known."""
    real_spread: bool = True
    """False for a post that came alone. Its reposts are stand-ins, so that it can be scored."""
    ordinary: bool = False
    """It is from a sample of everyday posts, and was not picked for being like a rumor."""
    mixed_sets: bool = False
    """Its corpus takes rumors and ordinary posts from sets that differ in year and platform."""

    @classmethod
    def lone(
        cls, source: Post, label: str, corpus: str, story: str | None = None
    ) -> LabelledCascade:
        posts = [source, *plain_reposts(source, _STAND_IN_REPOSTS, _STAND_IN_GAP_MS)]
        return cls(posts, label, corpus, story or source.id, real_spread=False)

    @classmethod
    def of(
        cls,
        source: Post,
        responses: Iterable[Post],
        label: str,
        corpus: str,
        story: str | None = None,
    ) -> LabelledCascade:
        """Scope the responses' ids to the cascade: the corpora reuse them in other cascades.

        A response names its root only where its parent is missing from the corpus.
        """
        by_id = {post.id: post for post in responses if post.id != source.id}
        scoped = {post_id: f"{source.id}/{post_id}" for post_id in by_id} | {source.id: source.id}
        posts = [source]
        for post in sorted(by_id.values(), key=lambda post: post.created_ms):
            parent_id = scoped.get(post.parent_id or source.id)
            root_id = None if parent_id else source.id
            posts.append(
                Post(scoped[post.id], post.created_ms, post.kind, parent_id, post.text, root_id)
            )
        return cls(posts, label, corpus, story or source.id)

    @property
    def source(self) -> Post:
        return self.posts[0]

    def flattened(self) -> list[Post]:
        """The posts as Twitter's API gives them: every retweet hangs from the source."""
        root = self.source.id
        return [replace(p, parent_id=root) if p.kind == "retweet" else p for p in self.posts]
