from dataclasses import replace

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.post import Post
from rumorwatch.pipeline.replay import replay
from tests.cluster import QUICK, Cluster, judge
from tests.made_up import fixed_growth, source, star


def test_checkpoints_fire_post_by_post_and_then_each_doubling():
    cluster = Cluster(shards=1)
    cluster.publish([source(expected_size=100), *star("s", 349)])
    assert [(a.checkpoint or a.trigger, a.posts) for a in cluster.alerts] == [
        *[(0.1, 10), (0.3, 30), (0.5, 50), (0.6, 60), (0.8, 80)],
        *[("growth", 160), ("growth", 320)],
    ]
    assert [alert.revision for alert in cluster.alerts] == list(range(1, 8))
    assert {alert.expected_size for alert in cluster.alerts} == {100}


def test_checkpoints_that_pass_at_once_give_one_alert():
    cluster = Cluster()
    cluster.publish([source(expected_size=10), *star("s", 4)])
    assert [(alert.checkpoint, alert.posts) for alert in cluster.alerts] == [(0.5, 5)]


def test_a_source_that_comes_last_gives_one_alert():
    cluster = Cluster()
    cluster.publish(star("s", 64))
    cluster.publish([source(expected_size=100)])
    assert [(alert.checkpoint, alert.posts) for alert in cluster.alerts] == [(0.6, 65)]


def test_a_forecast_that_keeps_running_ahead_does_not_hide_the_cascade():
    cluster = Cluster(shards=1, growth=8)
    cluster.publish([source(), *star("s", 99)])
    assert cluster.history("s") == [("checkpoint", 5), ("growth", 41), ("growth", 82)]


def test_the_forecast_reads_retweet_share_size_and_age():
    table = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]
    looks = replay([source(), *star("s", 9)], SizeForecast([0.5], [7.5], [8500], table))
    assert [(look.checkpoint, look.view.posts) for look in looks] == [(0.1, 5), (None, 10)]


def test_deadline_then_final_then_another_final_on_revival():
    cluster = Cluster()
    cluster.publish([source(), *star("s", 5)])
    cluster.wait(9)
    assert cluster.history("s") == []
    cluster.wait(20)
    assert cluster.history("s") == [("deadline", 6)]
    cluster.wait(20)
    cluster.publish(star("s", 2))  # repeats revive nothing
    cluster.wait(40)
    cluster.publish(star("s", 1, start=9))
    cluster.wait(40)
    assert cluster.history("s") == [("deadline", 6), ("final", 6), ("final", 7)]


def test_a_small_cascade_is_scored_as_soon_as_it_is_large_enough_and_overdue():
    cluster = Cluster()
    cluster.publish([source(), *star("s", 3)])
    cluster.wait(60)
    assert not cluster.alerts
    cluster.publish(star("s", 1, start=4))
    cluster.wait(1)
    assert cluster.history("s") == [("deadline", 5)]


def test_replay_runs_the_timers_on_the_posts_own_time():
    posts = [source(), *star("s", 5), *star("s", 1, start=4000)]
    looks = replay(posts, fixed_growth(1000))
    assert [(x.trigger, x.view.posts) for x in looks] == [
        ("deadline", 6),
        ("final", 6),
        ("final", 7),
    ]


def test_everything_expires_and_a_later_post_never_replaces_the_verdict():
    cluster = Cluster(crash_rate=0.02)
    cluster.publish([source(), *star("s", 5), source("small"), *star("orphan", 2)])
    cluster.wait(130)
    assert cluster.sizes() == {"s": 6}
    cluster.wait(100)
    sent = {alert.alert_id for alert in cluster.alerts}
    cluster.publish([source(), *star("s", 9)])
    cluster.wait(40)
    assert {alert.alert_id for alert in cluster.alerts} == sent
    assert not cluster.cascades()
    assert cluster.kinds_of_record() == {"h", "n", "t"}  # the scored cascade's id is kept


def test_status_follows_the_flag_and_does_not_flap():
    cluster = Cluster(shards=1, rules=replace(QUICK, checkpoints=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6)))
    concerns = iter([0.4, 0.6, 0.45, 0.55, 0.1, 0.45])
    cluster.judge = lambda request: judge(request, next(concerns))
    cluster.publish([source(expected_size=100), *star("s", 60)])
    statuses = ["watching", "raised", "upheld", "upheld", "retracted", "watching"]
    assert [alert.status for alert in cluster.alerts] == statuses
    assert cluster.alerts[4].reason == "below_threshold"


def test_posts_dated_1999_and_2099_move_no_timer():
    plain, skewed = Cluster(), Cluster()
    wild = [
        Post("old", 915_148_800_000, "reply", "w"),
        Post("new", 4_070_908_800_000, "reply", "w"),
    ]
    for cluster, others in ((plain, []), (skewed, [source("w"), *star("w", 3), *wild])):
        cluster.publish([source(), *star("s", 5), *others])
        cluster.wait(35)
    assert skewed.history("s") == skewed.history("w") == plain.history("s") != []
