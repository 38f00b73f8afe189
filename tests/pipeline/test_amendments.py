"""Deletes and edits, across shards and crashes."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch.formats.posts import delete, edit
from tests.cluster import QUICK, Cluster, judge
from tests.made_up import chain, forests, source, star


def stored(cluster):
    """The state topic's bytes after each shard's next snapshot."""
    cluster.crash_rate = 0
    for _, journal in cluster.running:
        journal.start_anew()
    cluster.wait(0.5)
    return b"".join(page for table in cluster.tables for page in table.values())


@settings(max_examples=80)
@given(forests(), st.integers(1, 4), st.integers(0, 999))
def test_in_any_order_the_last_edit_stands_and_a_delete_leaves_nothing(posts, shards, seed):
    rules = replace(QUICK, min_posts=1, deadline=2, quiet_after=3)
    cluster = Cluster(shards, rules, growth=2, seed=seed, crash_rate=0.1)
    draw, records, texts, gone = cluster.random, list(posts), {}, []
    for post in {post.id: post for post in posts}.values():
        post.text = texts[post.id] = f"<{post.id} v0>"
        versions = [post.id]
        for version in range(1, draw.choice([1, 1, 2, 3])):
            gone.append(texts[post.id])
            texts[post.id] = f"<{post.id} v{version}>"
            versions.append(f"{post.id}-v{version}")
            records.append(edit(post.id, version, texts[post.id], versions[-1]))
        if draw.random() < 0.3:
            gone.append(texts[post.id])
            texts[post.id] = ""
            records += [delete(draw.choice(versions)), post]
    draw.shuffle(records)
    for record in records:
        cluster.publish([record], settle=draw.random() < 0.3)
        if draw.random() < 0.1:
            cluster.wait(draw.choice([0.5, 4]))
    cluster.wait(8)

    plain = Cluster(1, rules)
    plain.publish(posts)
    plain.wait(8)
    assert cluster.sizes() == plain.sizes()
    held = {p.id: p.text for c in cluster.cascades().values() for p in c.posts.values()}
    assert {key: held[key] for key in texts} == texts
    pages = stored(cluster)
    assert not [text for text in gone if text.encode() in pages]
    assert all(text.encode() in pages for text in texts.values())
    for key, cascade in cluster.cascades().items():
        if cascade.size:
            own = [request for request in cluster.requests if request.look.cascade_id == key]
            last = max(own, key=lambda request: request.look.revision)
            view = None if cascade.deleted(key) else cascade.view()
            assert (last.look.trigger, last.view) == ("final", view)


def test_deleting_a_flagged_source_retracts_it_at_once_and_for_good():
    cluster = Cluster()
    cluster.judge = lambda request: judge(request, 0.9)
    cluster.publish([source(expected_size=50), *star("s", 5)])
    cluster.publish([delete("s")])
    raised, retracted = cluster.alerts
    assert (raised.status, retracted.status, retracted.trigger) == ("raised", "retracted", "delete")
    assert (retracted.verdict, retracted.reason) == ("abstain", "source_deleted")
    cluster.publish([delete("s"), source(), *star("s", 30)])
    cluster.wait(40)
    assert {(a.flagged, a.reason) for a in cluster.alerts[1:]} == {(False, "source_deleted")}
    assert [alert.trigger for alert in cluster.alerts].count("delete") == 1


def test_a_deleted_replys_children_stay_connected():
    cluster = Cluster()
    cluster.publish([delete("s-2"), source(), *chain("s", 4)])
    view = cluster.cascades()["s"].view()
    assert (list(view.parents), list(view.replies)) == ([0, 0, 1, 2, 3], [1, 3, 4])


def test_a_reply_may_name_an_edit():
    cluster = Cluster()
    cluster.publish([Post("late", 9000, "reply", "v2", "ah"), edit("s-1", 5000, "new", "v2")])
    cluster.publish([source(), *chain("s", 1)])
    view = cluster.cascades()["s"].view()
    assert (view.posts, list(view.parents), view.replies) == (3, [0, 0, 1], {1: "new", 2: "ah"})


def test_a_delete_outlives_a_small_cascade_and_then_expires():
    cluster = Cluster()
    cluster.publish([source(), delete("s")])
    cluster.wait(150)
    assert not cluster.cascades()
    cluster.publish([source()])
    assert cluster.cascades()["s"].source.text == ""
    cluster.wait(110)
    assert not any(shard.state.deleted or shard.state.cascades for shard, _ in cluster.running)


def test_alerts_hold_text_only_when_asked():
    for include_text in (False, True):
        cluster = Cluster(rules=replace(QUICK, include_text=include_text))
        cluster.publish([source(expected_size=50), *star("s", 5)])
        assert ("Marrowby" in repr(cluster.alerts[0])) == include_text
