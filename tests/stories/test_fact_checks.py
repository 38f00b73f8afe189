"""Fact-checks: across shards and crashes with a stand-in scorer, then real matching."""

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.formats import feedback
from rumorwatch.formats.posts import delete
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.settings import Rules
from rumorwatch.sources.checks import read_checks, standing_labels
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import QUICK, Cluster
from tests.cluster import judge as stand_in
from tests.made_up import fixed_growth, source, star

CLAIM = "The Marrowby ferry has sunk with 40 people on board"


def cascade(name, text=CLAIM):
    return [source(name, 50, text), *star(name, 5)]


def check(number, label, cascade_id=None, text=None, key="k"):
    return FactCheck(key, (number, 0, 0), label, cascade_id, text, "https://example.org/check")


def standing(cluster, name):
    alert = cluster.latest(name)
    return alert.basis, alert.verdict, alert.flagged


def test_a_check_reaches_its_cascade_and_earlier_and_later_ones_that_make_its_claim():
    cluster = Cluster()
    cluster.publish([*cascade("a"), *cascade("b"), *cascade("other", "The Marrowby ferry is new")])
    cluster.check(check(1, "false", "a"))
    cluster.publish(cascade("c"))
    assert standing(cluster, "a") == ("fact_check", "rumor", True)
    assert standing(cluster, "b") == standing(cluster, "c") == ("match", "rumor", True)
    assert (cluster.latest("b").trigger, cluster.latest("b").status) == ("feedback", "raised")
    assert cluster.history("other") == [("checkpoint", 5)]

    cluster.check(check(2, "non-rumor", "b", key="own"), check(3, None))
    assert standing(cluster, "b") == ("fact_check", "non-rumor", False)
    cluster.check(check(4, None, key="own"))
    assert {standing(cluster, name) for name in "abc"} == {("model", "non-rumor", False)}


@pytest.mark.parametrize("label", ["true", "non-rumor"])
def test_a_harmless_label_clears_the_flag(label):
    cluster = Cluster()
    cluster.judge = lambda request: stand_in(request, 0.9)
    cluster.publish(cascade("a"))
    cluster.check(check(1, label, text=CLAIM))
    assert (cluster.latest("a").status, cluster.latest("a").reason) == ("retracted", "fact_check")
    assert (cluster.latest("a").verdict, cluster.latest("a").risk) == ("non-rumor", 0.9)


def test_deleting_a_checked_source_takes_its_text_from_every_shard():
    cluster = Cluster()
    cluster.publish(cascade("a"))
    cluster.check(check(1, "false", "a"))
    cluster.wait(240)
    assert not cluster.cascades()
    assert cluster.stored().count(CLAIM.encode()) >= 2
    cluster.publish([delete("a")])
    assert b"Marrowby" not in cluster.stored()


def test_deleting_a_source_that_a_check_flagged_retracts_it_as_a_delete():
    cluster = Cluster()
    cluster.publish(cascade("a"))
    cluster.check(check(1, "false", "a"))
    cluster.publish([delete("a")])
    assert (cluster.latest("a").trigger, cluster.latest("a").status) == ("delete", "retracted")


STEPS = [
    *map(cascade, "abc"),
    cascade("d", "A bridge in Lindow closed"),
    *[check(1, "true", "a"), check(2, "false", "a"), check(3, "non-rumor", "c", "Else", "own")],
    *[check(4, "false", text="A bridge in Lindow closed", key="x"), check(5, None, key="x")],
]


@settings(max_examples=60)
@given(st.permutations(STEPS), st.integers(0, 999))
def test_the_last_final_does_not_depend_on_order_or_crashes(steps, seed):
    cluster = Cluster(rules=replace(QUICK, quiet_after=3), seed=seed, crash_rate=0.05)
    for step in steps:
        (cluster.publish if isinstance(step, list) else cluster.check)(step)
        cluster.wait(cluster.random.choice([0, 0, 5]))
    cluster.wait(5)
    expected = {
        "a": ("fact_check", "rumor", True),
        "b": ("match", "rumor", True),
        "c": ("fact_check", "non-rumor", False),
        "d": ("model", "non-rumor", False),
    }
    assert {name: standing(cluster, name) for name in expected} == expected
    assert {cluster.latest(name).trigger for name in expected} == {"final"}
    seen = {}
    for alert in cluster.alerts:
        content = (alert.trigger, alert.basis, alert.status)
        assert seen.setdefault(alert.alert_id, content) == content


def final_given_a_check(judge, claim, text):
    pipeline = LocalPipeline(Rules(), fixed_growth(99), lambda: 0)
    pipeline.check([check(1, "false", text=claim)])
    pipeline.add(cascade("a", text))
    pipeline.close()
    return pipeline.alerts(judge)[-1]


@pytest.mark.parametrize(
    "text",
    [
        "BREAKING: ferry sinks off Marrowby, 40 people were on board https://example.org",
        "omg 40 people on the Marrowby ferry that sunk. I can't even",
    ],
)
def test_a_paraphrase_inherits_the_label_and_cites_the_check(judge, text):
    alert = final_given_a_check(judge, CLAIM, text)
    assert (alert.basis, alert.verdict, alert.flagged) == ("match", "false", True)
    assert 0.5 < alert.confidence < 1
    assert sum(alert.probabilities.values()) == pytest.approx(1)
    assert alert.evidence.fact_check.reference == "https://example.org/check"


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        (CLAIM, "The Marrowby ferry has not sunk with 40 people on board"),
        (CLAIM, "The Marrowby ferry hasn\u2019t sunk, and the 40 people on board are fine"),
        (CLAIM, "No, the Marrowby ferry did not sink with 40 people on board"),
        (CLAIM, "HOAX: the Marrowby ferry has sunk with 40 people on board"),
        (CLAIM, "Police deny that the Marrowby ferry has sunk with 40 people on board"),
        (CLAIM, "The Marrowby ferry has sunk with 40 people on board? That's not true"),
        (CLAIM, "There is no evidence that a Marrowby ferry with 40 people on board has sunk"),
        ("Singer Odo Vantry has died in his hotel", "Singer Odo Vantry is alive, in his hotel"),
        ("The Lindow moon photo was faked", "Debunked: the Lindow moon photo was faked"),
        ("Vaccines do not work in Tessaly", "Vaccines do work in Tessaly"),
        (CLAIM, "People of Marrowby: the library board meets on Monday"),
    ],
)
def test_a_denial_or_another_matter_does_not(judge, claim, text):
    assert final_given_a_check(judge, claim, text).basis == "model"


def test_a_near_miss_is_a_possible_match_and_changes_no_verdict(judge):
    alert = final_given_a_check(judge, CLAIM, f"Police deny that {CLAIM}")
    assert (alert.basis, alert.possible_match.id, alert.possible_match.label) == (
        "model",
        "k",
        "false",
    )


def test_saying_that_it_is_no_hoax_does_not_escape_the_match(judge):
    assert final_given_a_check(judge, CLAIM, f"Not a hoax: {CLAIM}").basis == "match"


def from_json(number, **fields):
    return feedback.to_check(feedback.Feedback(**fields), (number, 0, 0))


@pytest.mark.parametrize(
    ("label", "scope", "basis"),
    [
        *[("false", None, "match"), ("false", "cascade", "model")],
        *[("non-rumor", None, "model"), ("true", None, "model"), ("non-rumor", "claim", "match")],
    ],
)
def test_by_default_only_a_label_that_raises_a_flag_reaches_other_cascades(label, scope, basis):
    cluster = Cluster()
    cluster.publish([*cascade("a"), *cascade("b")])
    cluster.check(from_json(1, label=label, cascade_id="a", scope=scope))
    assert (cluster.latest("a").basis, cluster.latest("b").basis) == ("fact_check", basis)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("word", [None, "Withdraw"])
def test_withdrawing_by_cascade_takes_back_its_earlier_checks_whatever_their_id(order, word):
    cluster = Cluster()
    cluster.publish([*cascade("a"), *cascade("b")])
    checks = [
        from_json(1, label="false", cascade_id="a", id="own"),
        from_json(2, label=word, cascade_id="a"),
        from_json(3, label="true", cascade_id="a"),
    ]
    for index in order:
        cluster.check(checks[index])
    assert standing(cluster, "a") == ("fact_check", "non-rumor", False)
    assert standing(cluster, "b") == ("model", "non-rumor", False)
    cluster.check(from_json(4, label=word, cascade_id="a"))
    assert cluster.latest("a").basis == "model"


def test_a_blank_label_in_a_sheet_withdraws_nothing(tmp_path):
    (sheet := tmp_path / "checks.csv").write_text(
        "cascade_id,label\na,false\nb,false\na,\nb,withdraw\n"
    )
    assert [(row.check.cascade_id, row.check.label) for row in read_checks(sheet)] == [
        *[("a", "false"), ("b", "false"), ("b", None)]
    ]
    assert list(standing_labels(sheet, {})) == ["a"]
