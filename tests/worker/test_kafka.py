"""The worker on Apache Kafka, with the bundled model."""

import asyncio
import json
import random
import signal
import subprocess
import time
from statistics import median

import pytest
from aiokafka import AIOKafkaProducer
from kafka import KafkaProducer

from rumornet.corpora import read_corpus
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.local.sample import made_up_cascades
from tests.kafka_harness import (
    admin_client,
    assert_same_finals,
    create_topics,
    events,
    eventually,
    has_finals,
    last_finals,
    metric,
    send,
    subscription,
    without_kafka,
    worker,
)
from tests.made_up import chain, run
from tests.made_up_claims import HOAXES, cascade_of


def test_real_cascades_get_the_same_finals_as_through_score(
    broker, topics, tmp_path, judge, twitter15, pheme_event
):
    cascades = read_corpus(twitter15)[:40] + read_corpus(pheme_event)[::4]
    values = events(cascade.posts for cascade in cascades)
    expected, _ = without_kafka(values, judge)
    assert len(expected) > 50
    random.Random(0).shuffle(values)
    (tmp_path / "events.jsonl").write_bytes(b"\n".join(values))
    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        options = ("--broker", broker.servers, "--raw-topic", topics.raw)
        assert run("publish", tmp_path / "events.jsonl", *options).returncode == 0
        assert_same_finals(read_until(has_finals(expected), running), expected)
        assert metric(running, "rumorwatch_posts_total") == len(values)


def test_bad_records_metrics_health_and_a_clean_stop(broker, topics, tmp_path, judge):
    status = {"id_str": "1", "text": "The Marrowby ferry has sunk"}
    retweets = [json.dumps({"id_str": f"1{n}", "retweeted_status": status}) for n in range(6)]
    values = [b"{oops", None, b'{"limit": {}}', *map(str.encode, retweets)]
    values += events([*made_up_cascades(), chain("gone", 6)])
    expected, _ = without_kafka(values, judge)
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

    command = [
        *RUMORWATCH,
        "alerts",
        "--json",
        "--broker",
        broker.servers,
        "--alerts-topic",
        topics.alerts,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        followed = [json.loads(follower.stdout.readline()) for _ in alerts]
        follower.send_signal(signal.SIGINT)
        assert follower.wait(10) == 0
    assert all(alert in followed for alert in alerts)


def test_the_shards_share_one_budget_and_a_metric_shows_it_holding(broker, topics, tmp_path):
    cascades = [cascade_of(text, name=f"c{n}") for n, text in enumerate(HOAXES * 3)]
    expected = {posts[0].id: {"posts": len(posts)} for posts in cascades}
    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        send(broker, topics, events(cascades))
        finals = last_finals(read_until(has_finals(expected), running)).values()
        eventually(lambda: metric(running, "rumorwatch_held_back_total") > 20, running)
    flagged = [alert["risk"] for alert in finals if alert["flagged"]]
    assert 1 <= len(flagged) <= 10
    assert max(flagged) > median(alert["risk"] for alert in finals)


@pytest.mark.parametrize("name", ["state", "mail"])
def test_a_later_format_stops_the_worker_by_name(broker, topics, tmp_path, name):
    create_topics(broker, topics)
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
            async with AIOKafkaProducer(
                bootstrap_servers=broker.servers, compression_type=codec
            ) as client:
                await client.send_and_wait(topics.raw, value, timestamp_ms=stamp_ms)

    with admin_client(broker) as admin:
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
