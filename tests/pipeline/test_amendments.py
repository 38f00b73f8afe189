"""Deletes and edits, across shards and crashes."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch.formats.posts import delete, edit
from tests.cluster import QUICK, Cluster, judge
from tests.made_up import chain, forests, source, star


@settings(max_examples=60)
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
    pages = cluster.stored()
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
    assert cluster.kinds_of_record() == {"h"}


def test_alerts_hold_text_only_when_asked():
    for include_text in (False, True):
        cluster = Cluster(rules=replace(QUICK, include_text=include_text))
        cluster.publish([source(expected_size=50), *star("s", 5)])
        assert ("Marrowby" in repr(cluster.alerts[0])) == include_text


def by(author, post_id, parent_id=None, at_ms=1000):
    kind = "reply" if parent_id else "post"
    return Post(post_id, at_ms, kind, parent_id, f"<{post_id}>", author=author)


@settings(max_examples=30)
@given(st.permutations(range(16)), st.integers(0, 999))
def test_deleting_an_account_erases_its_posts_in_any_order(order, seed):
    cluster = Cluster(seed=seed, crash_rate=0.05)
    own = [by("made-up-ann", "hers"), *(by("made-up-ann", f"r{n}", "his") for n in range(10))]
    others = [by("made-up-bob", "his"), by("made-up-bob", "answer", "hers"), by(None, "anon", "r1")]
    records = [*own, *others, by("made-up-ann", "back", "his", at_ms=9000)]
    records.append(Post("made-up-ann", 5000, "delete_account"))
    for index in order:
        cluster.publish([records[index]], settle=cluster.random.random() < 0.5)
    stored = cluster.stored()
    assert not [post.id for post in own if f"<{post.id}>".encode() in stored]
    assert all(f"<{post.id}>".encode() in stored for post in others)
    assert b"made-up" not in stored + b"".join(log.held() for log in cluster.mail)


def test_an_account_that_comes_back_keeps_its_new_posts_and_loses_its_flag():
    cluster = Cluster()
    cluster.judge = lambda request: judge(request, 0.9)
    cluster.publish([by("ann", "s"), *star("s", 5)])
    cluster.wait(11)
    cluster.publish([Post("ann", 5000, "delete_account")])
    assert (cluster.latest("s").status, cluster.latest("s").reason) == (
        "retracted",
        "source_deleted",
    )
    cluster.publish([by("ann", "new", at_ms=9000)])
    assert cluster.cascades()["new"].source.text == "<new>"
    cluster.now_ms += 10**9
    cluster.wait(1)
    assert cluster.kinds_of_record() == {"h"}
