import random

import msgspec
import pytest

from rumornet.cascade.forest import Forest
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.cascade.view import MAX_NODES, MAX_REPLY_TEXTS
from tests.made_up import chain, source, star


def tied_tree(draw, size):
    posts = [source()]
    for number in range(size):
        text = draw.choice(["", "", f"reply {draw.randrange(80)}"])
        kind = "reply" if text else "retweet"
        posts.append(
            Post(f"p{number}", draw.randrange(40) * 1000, kind, draw.choice(posts).id, text)
        )
    return posts


def shape(view):
    """Without the order among posts that tie, which the network ignores."""
    texts = [view.replies.get(node, "") for node in range(len(view.parents))]
    nodes = list(zip(view.delays_ms, view.kinds, texts, Forest([view]).depths, strict=True))
    return (
        view.posts,
        view.age_ms,
        sorted((n, nodes[p]) for n, p in zip(nodes, view.parents, strict=True)),
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_view_ignores_order_repeats_earlier_looks_ids_and_the_year(seed):
    draw = random.Random(seed)
    posts = tied_tree(draw, 700)
    names = {post.id: str(draw.random()) for post in posts}
    others = [
        Post(names[p.id], p.created_ms - 10**12, p.kind, names.get(p.parent_id), p.text)
        for p in posts * 2
    ]
    draw.shuffle(others)
    cascade = Cascade()
    for post in others:
        cascade.add(post)
        if draw.random() < 0.02:
            cascade.view()
    assert shape(cascade.view()) == shape(Cascade(posts).view())


def test_the_view_is_bounded_and_keeps_the_earliest():
    replies = [Post(f"r{n}", n, "reply", "s", f"{n} " + "long " * 900) for n in range(5000, 0, -1)]
    view = Cascade([*replies, source()]).view()
    assert (view.posts, view.age_ms, view.delays_ms) == (5001, 5000, list(range(MAX_NODES)))
    assert len(view.replies) == MAX_REPLY_TEXTS
    assert len(msgspec.msgpack.encode(view)) < 20_000


def test_depths_and_a_cycle_under_a_named_root():
    cycle = [Post("a", 9000, "reply", "b", root_id="s"), Post("b", 9001, "reply", "a", root_id="s")]
    view = Cascade([source(), *chain("s", 3), *cycle]).view()
    forest = Forest([Cascade([source(), *chain("s", 255)]).view(), view])
    assert list(forest.parents[256:] - 256) == [0, 0, 1, 2, 0, 0]
    assert list(forest.depths) == [*range(256), 0, 1, 2, 3, 1, 1]


def test_there_is_no_view_without_a_source():
    assert Cascade(star("s", 9)).view() is None


@pytest.mark.parametrize("seed", range(5))
def test_late_replies_and_their_reposts_are_shown_whatever_the_order(seed):
    draw = random.Random(seed)
    late = [Post(f"r{n}", 10**6 + n, "reply", "s", f"reply {n}") for n in range(40)]
    nested = Post("nested", 999_999, "reply", "r0", "not to the source")
    reposts = [Post("a", 10**7, "retweet", "r1"), Post("b", 10**7, "retweet", "a")]
    posts = [source(), *star("s", 300), *late, nested, *reposts]
    draw.shuffle(posts)
    cascade = Cascade()
    for post in posts:
        cascade.add(post)
        if draw.random() < 0.02:
            cascade.view()
    view = cascade.view()
    assert view.late_replies == {MAX_NODES + n: f"reply {n}" for n in range(MAX_REPLY_TEXTS)}
    assert view.reposts == {MAX_NODES + 1: 2}
    assert cascade.shown()[MAX_NODES].id == "r1"
