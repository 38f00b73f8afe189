"""The bounded picture of a cascade that gets scored."""

from collections.abc import Sequence

import msgspec

from rumornet.cascade.post import Kind, Post

MAX_NODES = 256
MAX_REPLY_TEXTS = 32
MAX_REPLY_CHARS = 400


class CascadeView(msgspec.Struct, array_like=True, frozen=True):
    """Holds no id and no date, so no feature can come from either.

    The lists have an entry for each node, in time order. Node 0 is the source and its own parent.
    """

    posts: int
    age_ms: int
    texts: list[str]
    parents: list[int]
    depths: list[int]
    kinds: list[Kind]
    delays_ms: list[int]


def draw_view(source: Post, earliest: Sequence[Post], posts: int, age_ms: int) -> CascadeView:
    nodes = [source, *earliest]
    position = {post.id: index for index, post in enumerate(earliest, 1)}
    parents = [0, *(position.get(post.parent_id or "", 0) for post in earliest)]
    depths = _depths(parents)
    texts = [post.text[:MAX_REPLY_CHARS] for post in earliest]
    read = set(list(dict.fromkeys(filter(None, texts)))[:MAX_REPLY_TEXTS])
    return CascadeView(
        posts=posts,
        age_ms=age_ms,
        texts=[source.text, *(text if text in read else "" for text in texts)],
        # A node that the source cannot reach is on or under a cycle: it hangs from the source.
        parents=[parent if node in depths else 0 for node, parent in enumerate(parents)],
        depths=[depths.get(node, 1) for node in range(len(nodes))],
        kinds=["post", *(post.kind for post in earliest)],
        delays_ms=[max(post.created_ms - source.created_ms, 0) for post in nodes],
    )


def _depths(parents: list[int]) -> dict[int, int]:
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    depths = {0: 0}
    reached = [0]
    for node in reached:
        for child in children[node]:
            depths[child] = depths[node] + 1
            reached.append(child)
    return depths
