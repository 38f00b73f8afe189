from dataclasses import replace

import pytest

from rumorwatch.pipeline.mailbox import owner_of
from rumorwatch.settings import Memory, Rules
from tests.cluster import QUICK, Cluster
from tests.made_up import source, star

HOUR_S, DAY_S = 3600, 24 * 3600


def cascade(name):
    return [source(name), *star(name, 5)]


def clocks(cluster):
    return [state.clock.now for state in cluster.states()]


def advance(cluster, seconds):
    before = clocks(cluster)
    cluster.wait(seconds)
    return [now - then for now, then in zip(clocks(cluster), before, strict=True)]


def test_a_backlog_gives_its_finals_and_expires_as_it_is_read():
    cluster = Cluster(rules=Rules())
    for day in range(20):
        age_s = (20 - day) * DAY_S
        cluster.publish([*cascade(f"day{day}"), source(f"lone{day}")], age_s=age_s)
        cluster.beat({0: age_s})
        cluster.settle()
        assert len(cluster.cascades()) <= 9
    assert [a.cascade_id for a in cluster.alerts if a.trigger == "final"] == [
        f"day{day}" for day in range(19)
    ]


def test_a_partition_that_is_read_days_ahead_of_another_loses_nothing():
    cluster = Cluster(rules=Rules())
    cluster.beat({0: 5 * DAY_S, 1: 5 * DAY_S})
    cluster.publish([source()], age_s=DAY_S)
    for days in (4, 3, 2, 1):
        cluster.beat({0: 0, 1: days * DAY_S})
        cluster.settle()
    cluster.publish(star("s", 5), age_s=DAY_S - 60)
    cluster.wait(1)
    assert cluster.history("s")[-1] == ("final", 6)
    assert cluster.latest("s").verdict != "abstain"


@pytest.mark.parametrize("round_s", [4, 44])
def test_slow_rounds_make_the_clock_late_and_do_not_stop_it(round_s):
    cluster = Cluster()
    cluster.publish(cascade("s"))
    for _ in range(3 + 30 // round_s):
        cluster.beat()
        cluster.now_ms += round_s * 1000
        cluster.settle()
    assert cluster.history("s")[-1] == ("final", 6)


@pytest.mark.parametrize("error_s", [HOUR_S, -HOUR_S, 3650 * DAY_S])
@pytest.mark.parametrize("corrected", [True, False])
def test_a_step_in_the_brokers_clock_costs_a_few_seconds(error_s, corrected):
    cluster = Cluster(crash_rate=0.01)
    cluster.wait(1)
    cluster.publish(cascade("before"))
    cluster.broker_error_ms.update(dict.fromkeys(range(3), error_s * 1000))
    cluster.publish(cascade("during"))
    assert advance(cluster, 10) == [pytest.approx(10, abs=1)] * 3
    if corrected:
        cluster.broker_error_ms.clear()
    assert advance(cluster, 18) == [pytest.approx(18, abs=1)] * 3
    assert "final" not in {alert.trigger for alert in cluster.alerts}
    cluster.wait(4)
    assert cluster.latest("before").trigger == cluster.latest("during").trigger == "final"


@pytest.mark.parametrize("error_s", [HOUR_S, -HOUR_S])
def test_a_step_in_the_workers_clock_alone_costs_nothing(error_s):
    cluster = Cluster()
    cluster.wait(1)
    cluster.now_ms += error_s * 1000
    cluster.broker_error_ms.update(dict.fromkeys(range(3), -error_s * 1000))
    assert advance(cluster, 10) == [pytest.approx(10, abs=1)] * 3


@pytest.mark.parametrize("errors_ms", [(0, 3100, -3100), (60_000, 0, -60_000)])
def test_leaders_whose_clocks_differ_stop_no_shard(errors_ms):
    cluster = Cluster()
    cluster.broker_error_ms.update(enumerate(errors_ms))
    cluster.wait(1)
    names = "abcdefghijkl"
    assert {owner_of(name, 3) for name in names} == {0, 1, 2}
    cluster.publish([post for name in names for post in cascade(name)])
    cluster.wait(28)
    assert "final" not in {alert.trigger for alert in cluster.alerts}
    cluster.wait(4)
    assert {cluster.latest(name).trigger for name in names} == {"final"}


def test_time_only_creeps_while_a_shard_is_behind_and_intake_is_told():
    cluster = Cluster(rules=replace(QUICK, deadline=30))
    home = owner_of("a", 3)
    slow = 1 if home != 1 else 2
    cluster.publish(cascade("a"))
    cluster.wait(1)
    for _ in range(200):
        cluster.beat()
        cluster.settle(paused=[slow])
    assert not cluster.alerts
    state = cluster.states()[home]
    assert (state.delay, state.clock.tick.behind) == (
        pytest.approx(90, abs=1),
        pytest.approx(100, abs=1),
    )
    cluster.settle()
    assert cluster.history("a") == [("final", 6)]


def test_a_hundred_idle_workers_send_a_few_messages_each():
    rates = []
    for size in (10, 100):
        cluster = Cluster(size, memory=Memory())
        for _ in range(6):
            cluster.beat(*({partition: 0} for partition in range(size)))
            cluster.settle()
        assert min(clocks(cluster)) >= cluster.now_ms / 1000 - 1
        rates.append(cluster.messages / 3)
    assert rates == [8 * 10, 8 * 100]


def test_a_flood_of_timers_takes_turns_with_new_posts_and_shows_as_delay():
    cluster = Cluster(shards=1, memory=Memory())
    cluster.publish([source(f"lone{number}") for number in range(3000)])
    cluster.now_ms += 1000 * HOUR_S
    cluster.wait(0.5)
    cluster.publish([source("new", expected_size=50), *star("new", 4)])
    (state,) = cluster.states()
    assert cluster.history("new") == [("checkpoint", 5)]
    assert len(state.cascades) > 100
    assert state.delay == pytest.approx(HOUR_S - QUICK.small_retention, abs=1)
    cluster.wait(3)
    assert (cluster.sizes(), state.delay) == ({"new": 5}, pytest.approx(0, abs=1))
