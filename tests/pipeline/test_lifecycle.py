from dataclasses import replace
from pathlib import Path
from typing import get_args

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch.formats.posts import delete
from rumorwatch.pipeline.lifecycle import RETRIES, TRANSITIONS, Event, Stage
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import QUICK, Cluster, failing, judge
from tests.made_up import chain, forests, source, star


def check(number, label, cascade_id=None, text=None):
    return FactCheck(f"{cascade_id}{text}", (number, 0, 0), label, cascade_id, text)


def test_the_table_uses_every_stage_and_event_and_the_manual_shows_it():
    assert set(TRANSITIONS) == set(get_args(Stage))
    assert {event for row in TRANSITIONS.values() for event in row} == set(get_args(Event))
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    for stage, row in TRANSITIONS.items():
        for event, after in row.items():
            assert f"{stage} --> {after}: {event}\n" in manual


@settings(max_examples=60, phases=[Phase.generate])
@given(forests(), st.integers(1, 3), st.integers(0, 999))
def test_every_alerted_cascade_gets_a_last_word_and_no_failure_lowers_a_flag(posts, shards, seed):
    rules = replace(QUICK, min_posts=2, deadline=2, quiet_after=4, retention=30, small_retention=20)
    cluster = Cluster(shards, rules, growth=2, seed=seed, crash_rate=0.03)
    draw, failed = cluster.random, set()

    def unreliable(request):
        look = request.look
        if (hashed := hash((look.revision, look.posts, seed)) % 10) < 3:
            failed.add(None if look.joined else f"{look.cascade_id}:{look.revision}")
            return failing(request)
        return judge(request, hashed / 10)

    cluster.judge = unreliable
    for number, post in enumerate(posts):
        cluster.publish([post], settle=draw.random() < 0.5)
        if (chance := draw.random()) < 0.08:
            cluster.check(check(number, draw.choice(["false", None]), post.ancestor_id or post.id))
        elif chance < 0.12:
            cluster.publish([delete(draw.choice(posts).id)])
        elif chance < 0.2:
            cluster.scoring = not cluster.scoring
        elif chance < 0.35:
            cluster.wait(draw.choice([1, 3]))
        elif chance < 0.4:
            cluster.now_ms += draw.choice([5000, 60_000])
    cluster.scoring = True
    for _ in range(12):
        cluster.now_ms += 20_000
        cluster.wait(0.5)

    assert not cluster.cascades()
    for cascade_id in {alert.cascade_id for alert in cluster.alerts}:
        last = cluster.latest(cascade_id)
        assert last.trigger == "final"
        assert (last.reason == "joined") == (last.joined is not None)
        assert not (last.joined and last.flagged)
    assert not [a for a in cluster.alerts if a.alert_id in failed and a.status == "retracted"]


def test_a_flagged_orphan_that_joins_its_parent_is_retracted_and_names_it():
    cluster = Cluster()
    middle, *rest = chain("s", 8)
    cluster.publish([source(), *rest])
    cluster.wait(12)
    cluster.check(check(1, "false", middle.id))
    assert cluster.latest(middle.id).status == "raised"
    cluster.publish([middle])
    last = cluster.latest(middle.id)
    assert (last.trigger, last.status, last.reason, last.joined) == (
        *("final", "retracted", "joined", "s"),
    )


def test_a_failure_keeps_the_flag_and_is_tried_again():
    cluster = Cluster()
    cluster.judge = lambda request: judge(request, 0.9)
    cluster.publish([source(expected_size=50), *star("s", 4)])
    working, cluster.judge = cluster.judge, failing
    cluster.publish(star("s", 10, start=5))
    cluster.judge = working
    cluster.wait(6)
    assert [(a.checkpoint, a.status, a.reason) for a in cluster.alerts] == [
        *[(0.1, "raised", None), (0.3, "upheld", "model_error"), (0.3, "upheld", None)]
    ]


def test_a_failure_keeps_a_matched_check_and_is_given_up_in_the_end():
    cluster = Cluster()
    cluster.check(check(1, "false", text=source().text))
    cluster.publish([source(expected_size=50), *star("s", 4)])
    cluster.judge = failing
    cluster.wait(190)
    assert [alert.trigger for alert in cluster.alerts[1:]] == ["final"] * (1 + RETRIES)
    assert {(alert.basis, alert.flagged) for alert in cluster.alerts} == {("match", True)}


def test_an_answer_that_comes_after_expiry_knows_of_the_flag():
    cluster = Cluster()
    cluster.judge = lambda request: judge(request, 0.9)
    cluster.publish([source(expected_size=50), *star("s", 4)])
    cluster.scoring = False
    cluster.now_ms += 300_000
    cluster.wait(1)
    assert not cluster.cascades()
    cluster.scoring = True
    cluster.settle()
    assert [(a.trigger, a.status) for a in cluster.alerts[1:]] == [("final", "upheld")]


def test_new_rules_reach_the_cascades_that_are_stored():
    cluster = Cluster()
    cluster.publish([source(), *star("s", 2)])
    cluster.save()
    cluster.rules = replace(QUICK, min_posts=3)
    cluster.restart()
    cluster.wait(31)
    assert cluster.history("s") == [("deadline", 3), ("final", 3)]


def test_an_alert_has_its_sources_time_where_there_is_one():
    cluster = Cluster(rules=replace(QUICK, min_posts=1), growth=1)
    cluster.publish([Post("a", 1500), Post("b", 1500, dated=False), Post("c", -(10**14) + 1)])
    times = {alert.cascade_id: alert.source_created_at for alert in cluster.alerts}
    assert times["a"].isoformat() == "1970-01-01T00:00:01.500000+00:00"
    assert times["b"] is times["c"] is None
