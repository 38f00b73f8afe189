from collections import Counter
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch.formats.posts import delete
from rumorwatch.pipeline.chores import SLICE
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.settings import DEFAULT_MEMORY, Memory
from tests.cluster import QUICK, TIGHT, Cluster
from tests.made_up import chain, fixed_growth, forests, source, star

EVERY_CASCADE = replace(QUICK, min_posts=1, deadline=2, quiet_after=3)


def true_sizes(posts):
    graph = nx.DiGraph((post.id, post.ancestor_id) for post in posts if post.ancestor_id)
    graph.add_nodes_from(post.id for post in posts)
    tops = [node for node, degree in graph.out_degree if not degree]
    top_of = {node: top for top in tops for node in {top, *nx.ancestors(graph, top)}}
    return Counter(top_of[post_id] for post_id in {post.id for post in posts})


def local_finals(posts, rules=EVERY_CASCADE, memory=DEFAULT_MEMORY):
    pipeline = LocalPipeline(rules, fixed_growth(2), lambda: 0, memory)
    for post in posts:
        pipeline.add([post])
    pipeline.close()
    return {r.look.cascade_id: r for r in pipeline.requests if r.look.trigger == "final"}


@settings(max_examples=80)
@given(forests(), st.integers(1, 4), st.integers(0, 999))
def test_any_order_delay_and_crash_gives_the_same_final_cascades(posts, shards, seed):
    cluster = Cluster(shards, EVERY_CASCADE, growth=2, seed=seed, crash_rate=0.1)
    for post in posts:
        cluster.publish([post], settle=cluster.random.random() < 0.3)
        if cluster.random.random() < 0.15:
            cluster.wait(cluster.random.choice([0.5, 1.5, 4]))
    cluster.wait(8)

    expected = local_finals(posts)
    assert local_finals(posts, memory=TIGHT) == expected
    assert cluster.sizes() == true_sizes(posts)
    assert {key: request.look.posts for key, request in expected.items()} == true_sizes(posts)
    for cascade_id, request in expected.items():
        own = [r for r in cluster.requests if r.look.cascade_id == cascade_id]
        last = max(own, key=lambda r: r.look.revision)
        assert (last.look.trigger, last.view) == ("final", request.view)
        assert f"{cascade_id}:{last.look.revision}" in {a.alert_id for a in cluster.alerts}
    seen = {}
    for alert in cluster.alerts:
        content = (alert.trigger, alert.checkpoint, alert.posts, alert.status)
        assert seen.setdefault(alert.alert_id, content) == content


def test_orphans_abstain_at_the_deadline_and_join_their_source_when_it_comes():
    cluster = Cluster()
    cluster.publish(chain("s", 6))
    cluster.wait(9)
    assert not cluster.alerts
    cluster.wait(3)
    (alert,) = cluster.alerts
    assert (alert.cascade_id, alert.trigger, alert.posts) == ("s", "deadline", 6)
    assert (alert.verdict, alert.reason, alert.confidence) == ("abstain", "source_missing", None)

    cluster.publish([source()])
    cluster.wait(1)
    assert [(a.revision, a.posts, a.verdict) for a in cluster.alerts[1:]] == [(2, 7, "non-rumor")]


def test_orphans_follow_a_missing_ancestor_that_turns_out_to_be_a_reply():
    cluster = Cluster()
    middle, *rest = chain("s", 8)
    cluster.publish([source(), *rest])
    cluster.wait(12)
    assert cluster.sizes() == {"s": 1, middle.id: 7}
    cluster.publish([middle])
    assert cluster.sizes() == {"s": 9}


def test_a_post_with_a_root_and_a_missing_parent_hangs_from_the_root():
    finals = local_finals([source(), Post("a", 5, "reply", "gone", "hm", root_id="s")])
    assert finals["s"].view.parents == bytes([0, 0])


def test_the_first_of_two_contradictory_records_stands():
    cluster = Cluster()
    cluster.publish([source("a"), source("b"), Post("x", 1, "reply", "a")])
    cluster.publish([Post("x", 1, "reply", "b"), Post("a", 1, "reply", "b")])
    assert cluster.sizes() == {"a": 2, "b": 1}


@pytest.mark.parametrize("pause", [0, 6])
def test_a_cycle_is_counted_once_under_one_of_its_posts(pause):
    posts = [Post(f"c{n}", n, "reply", f"c{(n + 1) % 5}") for n in range(5)]
    posts.append(Post("a-tail", 9, "reply", "c3"))
    cluster = Cluster()
    for post in posts:
        cluster.publish([post])
        cluster.wait(pause)
    cluster.wait(45)
    ((head, size),) = cluster.sizes().items()
    assert size == 6
    assert cluster.history(head)[-1] == ("final", 6)
    assert [request.look.posts for request in local_finals(posts).values()] == [6]


@pytest.mark.parametrize("order", [list, reversed, lambda posts: Random(0).sample(posts, 2001)])
def test_a_deep_chain_takes_few_trips(order):
    cluster = Cluster(shards=4, memory=Memory())
    cluster.publish(order([source(), *chain("s", 2000)]), settle=False)
    trips = 0
    while waiting := [(w, n) for w in cluster.workers if (n := cluster.unread(w))]:
        trips += 1
        for worker, count in waiting:
            worker.read(cluster.mail[worker.index], count)
    assert cluster.sizes() == {"s": 2001}
    assert trips < 60
    assert cluster.messages < 30 * 2001


def test_a_chain_that_grows_post_by_post_costs_a_few_messages_each():
    cluster = Cluster()
    for post in [source(), *chain("s", 300)]:
        cluster.publish([post])
    assert cluster.sizes() == {"s": 301}
    assert cluster.messages < 4 * 301


def test_a_repost_of_the_source_is_not_answered():
    cluster = Cluster()
    cluster.publish([source()])
    cluster.publish(star("s", 200))
    assert cluster.messages < 2 * 201


def test_a_cascade_too_large_for_one_slice_moves_and_expires_whole():
    cluster = Cluster(memory=SimpleNamespace(objects=10**6, unsaved_mail=10**5))
    cluster.publish([*star("middle", SLICE + 50), delete("middle-7")])
    cluster.publish([source(), Post("middle", 1, "reply", "s", "so?")])
    assert cluster.sizes() == {"s": SLICE + 52}
    cluster.now_ms += 10**9
    cluster.wait(1)
    assert cluster.history("s")[-1] == ("final", SLICE + 52)
    assert cluster.kinds_of_record() == {"h"}


def test_a_reply_to_an_old_post_finds_a_cascade_that_is_still_alive():
    cluster = Cluster()
    cluster.publish([source(), *star("s", 5)])
    for number in (10, 11):
        cluster.wait(150)
        cluster.publish(star("s", 1, start=number))
    cluster.publish([Post("late", 0, "reply", "s-1")])
    assert cluster.sizes() == {"s": 9}
