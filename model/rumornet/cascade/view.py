"""The bounded picture of a cascade that gets scored."""

from collections.abc import Callable, Sequence

import msgspec

from rumornet.cascade.post import Post

MAX_NODES = 256
MAX_REPLY_TEXTS = 32
MAX_REPLY_CHARS = 400
KINDS = ("post", "reply", "retweet", "quote")

_KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}


class CascadeView(msgspec.Struct, array_like=True, frozen=True):
    """Holds no id and no date, so no feature can come from either.

    Nodes are in time order. Node 0 is the source and its own parent. There are at most 256, so
    that a byte can name one.
    """

    posts: int
    age_ms: int
    source_text: str
    replies: dict[int, str]
    """By node, the texts that the model reads."""
    parents: bytes
    """These may form a cycle."""
    kinds: bytes
    """Indices into `KINDS`."""
    delays_ms: list[int]
    """Negative for a response that claims to be older than the source."""
    late_replies: dict[int, str] = {}
    """Answers to the source that came too late to be nodes, numbered on from the last node."""
    reposts: dict[int, int] = {}
    """By reply, how many have reposted it, where any have."""

    def all_replies(self) -> dict[int, str]:
        return self.replies | self.late_replies


def draw_view(
    source: Post,
    earliest: Sequence[Post],
    parent_ids: Sequence[str | None],
    posts: int,
    age_ms: int,
    late: Sequence[Post] = (),
    reposts_of: Callable[[str], int] = lambda _: 0,
) -> CascadeView:
    node_of = {post.id: node for node, post in enumerate(earliest, 1)}.get
    shown = (source, *earliest, *late)
    texts = {
        node: post.text[:MAX_REPLY_CHARS] for node, post in enumerate(shown[1:], 1) if post.text
    }
    read = set(list(dict.fromkeys(texts.values()))[:MAX_REPLY_TEXTS])
    replies = [(node, text) for node, text in texts.items() if text in read]
    start_ms = source.created_ms
    return CascadeView(
        posts=posts,
        age_ms=age_ms,
        source_text=source.text,
        replies={node: text for node, text in replies if node <= len(earliest)},
        parents=bytes([0, *[node_of(parent_id or "", 0) for parent_id in parent_ids]]),
        kinds=bytes([0, *[_KIND_CODES[post.kind] for post in earliest]]),
        delays_ms=[0, *[post.created_ms - start_ms for post in earliest]],
        late_replies={node: text for node, text in replies if node > len(earliest)},
        reposts={node: count for node, _ in replies if (count := reposts_of(shown[node].id))},
    )
