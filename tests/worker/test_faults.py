"""Crashes, rebalances and lost data, on Apache Kafka."""

from contextlib import suppress
from pathlib import Path

import psutil
from kafka.admin import OffsetSpec

from rumorwatch.kafka import offsets
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.settings import Broker
from tests.kafka_harness import (
    admin_client,
    events,
    eventually,
    has_finals,
    metric,
    send,
    subscription,
    topic_options,
    worker,
)
from tests.made_up import chain, run, source, star
from tests.worker import fault_run

PLAN = [
    *[("kill_at", "graph", f"after {step}") for step in ("outputs", "pages", "disk", "mail")],
    *[("scale", "graph"), ("pause", "graph"), ("kill", "score"), ("refuse", "state")],
    *[("kill_broker",), ("step_clock", 20), ("stop", "graph"), ("scale", "graph")],
    ("lose_disk", "graph"),
]


def test_nothing_is_lost_through_a_short_run_of_faults(faketime, judge, tmp_path):
    cascades = [[source(f"s{n}"), *star(f"s{n}", 300 + n)] for n in range(20)]
    values = events([*made_up_cascades(), *cascades, [source("deep"), *chain("deep", 60)]])
    assert fault_run.run(values, PLAN, judge, tmp_path, seed=0)["posts"] == len(values)


def live_cascades_become(count, broker, topics, folder, values=()):
    with worker(broker, topics, folder, "--role", "graph") as running:
        running.wait_until_ready(120)
        send(broker, topics, values)
        eventually(lambda: metric(running, "rumorwatch_live_cascades") == count, running)
        if (maps := Path(f"/proc/{running.process.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()


def refusal(broker, topics, folder):
    with worker(broker, topics, folder, "--role", "graph") as running:
        assert running.process.wait(90) == 1
    return running.log_path.read_text().splitlines()[-1]


def age_out(broker, topic):
    with admin_client(broker) as admin:
        tps = offsets.partitions_of(admin, topic)
        admin.delete_records(offsets.offsets_at(admin, tps, OffsetSpec.LATEST))


def resume(broker, topics, *options):
    result = run("resume", "--broker", broker.servers, *topic_options(topics), *options)
    assert result.returncode == 0, result.stderr
    return result.stderr


def sources(prefix, count):
    return events([source(f"{prefix}{n}")] for n in range(count))


def test_input_that_aged_out_is_named_and_resume_goes_on(broker, topics, tmp_path):
    live_cascades_become(20, broker, topics, tmp_path, sources("a", 20))
    send(broker, topics, sources("lost", 1))
    age_out(broker, topics.raw)
    assert f"lost data: {topics.raw} no longer has offset" in refusal(broker, topics, tmp_path)
    assert "skipping 1 records" in resume(broker, topics)
    live_cascades_become(25, broker, topics, tmp_path, sources("b", 5))

    age_out(broker, topics.raw)
    with admin_client(broker) as admin:
        admin.delete_groups([topics.group("intake")])
    assert "offsets of the group" in refusal(broker, topics, tmp_path)


def test_lost_state_is_rebuilt_from_the_mail_or_else_named(broker, topics, tmp_path):
    def lose_state():
        with admin_client(broker) as admin:
            admin.delete_topics([topics.state])

    live_cascades_become(1, broker, topics, tmp_path, events([[source(), *star("s", 5)]]))
    lose_state()
    live_cascades_become(6, broker, topics, tmp_path, sources("b", 5))
    lose_state()
    age_out(broker, topics.mail)
    assert refusal(broker, topics, tmp_path).endswith("`rumorwatch resume --rebuild`")
    resume(broker, topics, "--rebuild", "--partitions", 2)
    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        alerts = read_until(has_finals({"s": {"posts": 6}}), running)
    assert min(alert["revision"] for alert in alerts) > 10**12


def test_a_hung_scorer_fails_the_health_checks_and_a_dead_one_is_replaced(broker, topics, tmp_path):
    with (
        worker(broker, topics, tmp_path, "--stall-after", "3") as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        running.wait_until_ready()
        children = psutil.Process(running.process.pid).children()
        (scoring,) = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        scoring.suspend()
        send(broker, topics, events([[source(), *star("s", 5)]]))
        stalled = (503, f"stalled: reading {topics.requests}\n")
        eventually(lambda: running.get("/healthz") == running.get("/readyz") == stalled, running)
        scoring.kill()
        assert read_until(has_finals({"s": {"posts": 6}}), running)[-1]["verdict"] != "abstain"
        eventually(lambda: running.get("/healthz")[0] == 200, running)


def test_without_a_broker_the_worker_waits_says_so_and_stops_cleanly(topics, tmp_path):
    def answers(path, body):
        with suppress(OSError):
            return running.get(path) == (503, body)

    absent = Broker(f"{LOOPBACK}:{free_port()}")
    with worker(absent, topics, tmp_path, "--stall-after", "1") as running:
        eventually(lambda: answers("/healthz", "stalled: reaching Kafka\n"), running)
        eventually(lambda: answers("/readyz", "cannot reach Kafka\n"), running)
        running.process.terminate()
        assert running.process.wait(10) == 0
