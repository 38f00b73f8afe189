"""The worker on Apache Kafka, with the bundled model."""

import asyncio
import json
import random
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient, KafkaProducer

from rumornet.corpora import read_corpus
from rumorwatch.file_run import FileRun
from rumorwatch.formats import native
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.topics import ensure_worker_topics
from rumorwatch.processes import RUMORWATCH
from rumorwatch.sample import made_up_cascades
from rumorwatch.settings import Rules
from rumorwatch.sources import Batch, Line
from tests.kafka_harness import has_finals, last_finals, metric, send, subscription, worker
from tests.made_up import chain, run, source, star


def events(cascades):
    return [native.encode(post) for posts in cascades for post in posts]


def finals_without_kafka(values, scorer):
    batches = [Batch("test", [Line(0, value) for value in values])]
    alerts = FileRun(Rules(), scorer.manifest.forecast).alerts(batches, scorer.score)
    fields = ("cascade_id", "revision", "trigger", "posts", "verdict", "probabilities")
    return last_finals([{f: getattr(a, f) for f in fields} for batch in alerts for a in batch])


def assert_same_finals(alerts, expected):
    finals = last_finals(alerts)
    for key, alert in expected.items():
        assert (finals[key]["posts"], finals[key]["verdict"]) == (alert["posts"], alert["verdict"])
        assert finals[key]["probabilities"] == pytest.approx(alert["probabilities"], abs=0.01)
    assert {key for key, a in finals.items() if a["verdict"] != "abstain"} <= expected.keys()
    contents = {}
    for alert in alerts:
        content = [alert[field] for field in ("revision", "trigger", "posts", "status")]
        assert contents.setdefault(alert["alert_id"], content) == content


def test_real_cascades_get_the_same_finals_as_through_score(
    broker, topics, tmp_path, scorer, twitter15, pheme_event
):
    cascades = read_corpus(twitter15)[:40] + read_corpus(pheme_event)[::4]
    values = events(cascade.posts for cascade in cascades)
    expected = finals_without_kafka(values, scorer)
    assert len(expected) > 50
    random.Random(0).shuffle(values)
    (tmp_path / "events.jsonl").write_bytes(b"\n".join(values))
    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        options = ("--broker", broker, "--raw-topic", topics.raw)
        assert run("publish", tmp_path / "events.jsonl", *options).returncode == 0
        assert_same_finals(read_until(has_finals(expected), running), expected)
        assert metric(running, "rumorwatch_posts_total") == len(values)


def test_bad_records_metrics_health_and_a_clean_stop(broker, topics, tmp_path, scorer):
    status = {"id_str": "1", "text": "The Marrowby ferry has sunk"}
    retweets = [json.dumps({"id_str": f"1{n}", "retweeted_status": status}) for n in range(6)]
    values = [b"{oops", None, b'{"limit": {}}', *map(str.encode, retweets)]
    values += events([*made_up_cascades(), chain("gone", 6)])
    expected = finals_without_kafka(values, scorer)
    with worker(broker, topics, tmp_path, "--threshold", "0.01") as running:
        running.wait_until_ready()
        receipts = send(broker, topics, values)
        with subscription(broker, topics, topics.rejected) as read_until:
            rejects = read_until(lambda records: len(records) == 2, running)
        assert {(r["reason"], r["topic"], r["partition"], r["offset"]) for r in rejects} == {
            (reason, topics.raw, receipt.partition, receipt.offset)
            for reason, receipt in zip(["invalid_json", "empty"], receipts, strict=False)
        }
        with subscription(broker, topics, topics.alerts) as read_until:
            alerts = read_until(has_finals(expected), running)
        assert last_finals(alerts)["1"]["posts"] == 7
        assert last_finals(alerts)["gone"]["reason"] == "source_missing"

        time.sleep(1)  # a step's metrics follow its alerts
        assert running.get("/healthz") == (200, "ok\n")
        assert running.get("/table/state/")[0] == 404
        assert metric(running, "rumorwatch_detection_latency_seconds_count") >= len(alerts)
        assert metric(running, "rumorwatch_verdicts_total", verdict="abstain") >= 1
        assert metric(running, "rumorwatch_rejects_total", reason="empty") == 1
        assert metric(running, "rumorwatch_ignored_total", reason="duplicate") == 5
        assert metric(running, "rumorwatch_live_cascades") == len(expected)
        assert metric(running, "rumorwatch_lag_records", topic=topics.raw) == 0
        assert metric(running, "rumorwatch_cascade_age_at_first_flag_seconds_count") >= 1
        for stage in ("decode", "grow", "score"):
            assert metric(running, "rumorwatch_batch_size_count", stage=stage) > 0
            assert metric(running, "rumorwatch_stage_seconds_sum", stage=stage) > 0
        running.process.terminate()
        assert running.process.wait(10) == 0
    assert "Traceback" not in running.log_path.read_text()

    command = [*RUMORWATCH, "alerts", "--json", "--broker", broker, "--alerts-topic", topics.alerts]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        followed = [json.loads(follower.stdout.readline()) for _ in alerts]
        follower.send_signal(signal.SIGINT)
        assert follower.wait(10) == 0
    assert all(alert in followed for alert in alerts)


def test_separate_roles_survive_kills_and_rebalances(broker, topics, tmp_path, scorer):
    cascades = [[source(f"s{n}"), *star(f"s{n}", 300 + n)] for n in range(40)]
    values = events([*made_up_cascades(), *cascades, [source("deep"), *chain("deep", 60)]])
    expected = finals_without_kafka(values, scorer)
    random.Random(0).shuffle(values)
    parts = iter([values[start::4] for start in range(4)])
    with ExitStack() as stack:

        def start(role):
            running = stack.enter_context(worker(broker, topics, tmp_path, "--role", role))
            running.wait_until_ready(120)
            return running

        read_until = stack.enter_context(subscription(broker, topics, topics.alerts))
        scoring, first = start("score"), start("graph")
        send(broker, topics, next(parts))
        read_until(lambda alerts: len(alerts) > 3, scoring, first)
        if (maps := Path(f"/proc/{first.process.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()
        send(broker, topics, next(parts))
        first.process.kill()
        second, third = start("graph"), start("graph")
        send(broker, topics, next(parts))
        second.process.terminate()
        scoring.process.kill()
        send(broker, topics, next(parts))
        assert_same_finals(read_until(has_finals(expected), start("score"), third), expected)
        assert second.process.wait(10) == 0


def test_state_is_rebuilt_from_the_mail_if_its_topic_is_lost(broker, topics, tmp_path):
    def live_cascades_become(count, values):
        with worker(broker, topics, tmp_path, "--role", "graph") as running:
            running.wait_until_ready(120)
            send(broker, topics, values)
            deadline = time.monotonic() + 60
            while metric(running, "rumorwatch_live_cascades") != count:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            time.sleep(2)  # so that the offsets are committed past the state that is then lost

    live_cascades_become(20, events([source(f"a{n}")] for n in range(20)))
    with kafka_client(KafkaAdminClient, broker) as admin:
        admin.delete_topics([topics.state])
    live_cascades_become(25, events([source(f"b{n}")] for n in range(5)))


@pytest.mark.parametrize("name", ["state", "mail"])
def test_a_later_format_stops_the_worker_by_name(broker, topics, tmp_path, name):
    ensure_worker_topics(broker, topics)
    with kafka_client(KafkaProducer, broker) as producer:
        producer.send(getattr(topics, name), b"\x07later", bytes(20), partition=0).get(30)
    with worker(broker, topics, tmp_path, "--role", "graph") as running:
        assert running.process.wait(90) == 1
    last_line = running.log_path.read_text().splitlines()[-1]
    assert f"{getattr(topics, name)} holds a record of format 7" in last_line


def test_the_users_own_topic_with_old_timestamps_and_each_compression(broker, topics, tmp_path):
    async def produce():
        for n, codec in enumerate([None, "gzip", "snappy", "lz4", "zstd"]):
            event = {"id": n, "parent_id": 0 if n else None, "text": "Ferry news. " * 20}
            value, stamp_ms = json.dumps(event).encode(), 1_420_000_000_000 + n * 1000
            async with AIOKafkaProducer(bootstrap_servers=broker, compression_type=codec) as client:
                await client.send_and_wait(topics.raw, value, timestamp_ms=stamp_ms)

    with kafka_client(KafkaAdminClient, broker) as admin:
        settings = {"num_partitions": 3, "configs": {"retention.ms": "-1"}}
        admin.create_topics({topics.raw: settings}, wait_for_metadata=True)
    asyncio.run(produce())
    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        final = last_finals(read_until(has_finals({"0": {"posts": 5}}), running))["0"]
    assert final["cascade_age_s"] == 4
    assert final["latency_ms"] < 3_600_000
