"""The false-alarm budget, across shards and crashes. Each source's text is its risk."""

import random
from dataclasses import replace

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import QUICK, Cluster, judge
from tests.made_up import fixed_growth, source, star

BUDGET, LOWEST = 0.01, 0.5


def with_budget(request, budget=BUDGET):
    scored = judge(request, float(request.view.source_text))
    judgement = msgspec.structs.replace(scored.judgement, budget=budget)
    return msgspec.structs.replace(scored, judgement=judgement)


class Stream(Cluster):
    def __init__(self, shards=4, **options):
        super().__init__(shards, replace(QUICK, min_posts=1, quiet_after=3), growth=1, **options)
        self.judge, self.names = with_budget, []

    def run(self, risks, at_once=20):
        """Whether each was flagged."""
        start = len(self.names)
        self.names += [f"c{start + n}" for n in range(len(risks))]
        posts = [source(n, text=str(r)) for n, r in zip(self.names[start:], risks, strict=True)]
        for at in range(0, len(posts), at_once):
            self.publish(posts[at : at + at_once])
        return self.flags()[start:]

    def flags(self):
        flagged = {alert.cascade_id for alert in self.alerts if alert.flagged}
        return [name in flagged for name in self.names]


def ordinary(count, heat, seed=0):
    """The hotter the stream, the more of it passes the model's own threshold."""
    draw = random.Random(seed)
    return [draw.betavariate(heat, 6) for _ in range(count)]


def worst_run(flags):
    return max(sum(flags[at : at + 1000]) for at in range(len(flags) - 999))


@settings(max_examples=8, phases=[Phase.generate])
@given(st.sampled_from([1, 4]), st.lists(st.integers(1, 9), min_size=2, max_size=2), st.integers())
def test_no_run_of_a_thousand_is_flagged_much_over_budget(shards, heats, seed):
    stream = Stream(shards, seed=seed, crash_rate=0.002)
    for number, heat in enumerate(heats):
        stream.run(ordinary(1000, heat, seed + number))
    assert 0 < worst_run(stream.flags()) <= 15


def test_a_hot_stream_gets_its_budget_spent_on_its_riskiest():
    risks = ordinary(4000, heat=5)
    flagged = [risk for risk, flag in zip(risks, Stream().run(risks), strict=True) if flag]
    assert 36 <= len(flagged) <= 45
    assert sorted(flagged)[len(flagged) // 2] > sorted(risks)[-80]


def test_a_calm_stream_is_not_flagged_to_use_the_budget_up_and_saves_none():
    stream = Stream()
    assert not any(stream.run([0.49] * 1500))
    assert 1 <= sum(stream.run([0.6] * 50)) <= 5


def test_the_threshold_comes_back_down():
    stream = Stream()
    stream.run([0.9, 0.92, 0.94, 0.96], at_once=1)
    assert stream.run([0.55]) == [False]
    stream.run([0.1] * 600)
    assert stream.run([0.55]) == [True]
    assert stream.alerts[-1].threshold == LOWEST


@pytest.mark.parametrize("seed", range(3))
def test_a_burst_gets_its_worst_flagged_when_the_budget_is_spent(seed):
    stream, draw = Stream(seed=seed), random.Random(seed)
    stream.run(ordinary(500, heat=4, seed=seed))
    burst = [draw.uniform(0.6, 0.99) for _ in range(200)]
    flags = stream.run(burst)
    assert all(flag for risk, flag in zip(burst, flags, strict=True) if risk > 0.97)
    assert 3 <= sum(flags) < 30
    held = stream.latest(stream.names[500 + flags.index(False)])
    assert LOWEST < held.risk <= held.threshold


def test_of_cascades_that_are_scored_together_the_riskiest_get_the_flags():
    def score(requests):
        return [with_budget(request) for request in requests]

    risks = [0.6 + number / 1000 for number in range(100)] + [0.1] * 100
    pipeline = LocalPipeline(replace(QUICK, min_posts=1), fixed_growth(1), lambda: 0)
    pipeline.add(source(str(n), text=str(risk)) for n, risk in enumerate(risks))
    flagged = [int(alert.cascade_id) for alert in pipeline.alerts(score) if alert.flagged]
    assert len(flagged) >= 3
    assert min(flagged) >= 95


def test_a_restart_keeps_the_debt():
    stream = Stream()
    stream.run([0.9, 0.92, 0.94], at_once=1)
    stream.save()
    stream.restart()
    assert not any(stream.run([0.7] * 8))


def test_a_rising_threshold_retracts_nothing_and_a_cascade_pays_once():
    stream = Stream()
    stream.run([0.55])
    stream.publish(star("c0", 40))
    assert stream.run([0.7, 0.9], at_once=1) == [True, True]
    stream.wait(5)
    statuses = [alert.status for alert in stream.alerts if alert.cascade_id == "c0"]
    assert statuses[0] == "raised"
    assert set(statuses[1:]) == {"upheld"}


@pytest.mark.parametrize(("label", "flagged"), [("false", 12), ("non-rumor", 1)])
def test_only_a_confirmed_flag_is_given_back(label, flagged):
    stream = Stream()
    for number in range(12):
        if stream.run([0.6 - number / 1000]) == [True]:
            stream.check(FactCheck(str(number), (0, 0, 0), label, f"c{number}", "its claim"))
    assert sum(alert.basis == "model" and alert.flagged for alert in stream.alerts) == flagged


def test_flags_from_checks_spend_nothing():
    stream = Stream()
    stream.check(*(FactCheck(str(n), (0, 0, 0), "false", f"c{n}", "its claim") for n in range(30)))
    assert all(stream.run([0.1] * 30))
    assert stream.run([0.51]) == [True]


def test_a_fixed_threshold_stays_fixed():
    stream = Stream()
    stream.judge = lambda request: with_budget(request, None)
    assert all(stream.run([0.51] * 50))
