"""Workers on the real broker, with their own topics."""

import json
import time
from contextlib import contextmanager

import msgspec
from kafka import KafkaAdminClient, KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from rumorwatch.formats import native
from rumorwatch.kafka.clients import follow
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.topics import ensure_topics, ensure_worker_topics
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.worker_process import worker_process
from rumorwatch.settings import Rules
from rumorwatch.sources.batch import Batch, Line

TIMEOUT_S = 120
QUICK_CLEANING = """
log.initial.task.delay.ms=500
log.retention.check.interval.ms=500
log.cleaner.backoff.ms=500
log.segment.delete.delay.ms=0
"""


def topic_options(topics):
    return [
        *("--raw-topic", topics.raw, "--alerts-topic", topics.alerts, "--app-id", topics.app_id),
        *("--rejected-topic", topics.rejected, "--feedback-topic", topics.feedback),
        *("--stories-topic", topics.stories),
    ]


def worker(broker, topics, folder, *options, **more):
    options = [*topic_options(topics), "--quiet-after", "2", *options]
    return worker_process(broker.servers, folder, *options, **more)


def admin_client(broker):
    return kafka_client(KafkaAdminClient, broker)


def create_topics(broker, topics):
    with admin_client(broker) as admin:
        ensure_worker_topics(admin, topics)


def events(cascades):
    return [native.encode(post) for posts in cascades for post in posts]


def send(broker, topics, values, name=None):
    name = name or topics.raw
    ensure_topics(broker, topics, [name])
    with kafka_client(KafkaProducer, broker) as producer:
        receipts = [producer.send(name, value, key=b"%d" % n) for n, value in enumerate(values)]
        return [receipt.get(30) for receipt in receipts]


def eventually(condition, *workers, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        for running in workers:
            running.check_running()
        time.sleep(0.2)


def without_kafka(values, judge):
    """Each cascade's last final, and its posts' ids."""
    run = FileRun(Rules(), judge.scorer.manifest.forecast)
    alerts = run.alerts([Batch("test", [Line(0, value) for value in values])], judge)
    finals = last_finals([msgspec.to_builtins(alert) for batch in alerts for alert in batch])
    return finals, {key: set(cascade.posts) for key, cascade in run.pipeline.cascades().items()}


def assert_same_finals(alerts, expected):
    finals = last_finals(alerts)
    for key, alert in expected.items():
        assert (finals[key]["posts"], finals[key]["verdict"]) == (alert["posts"], alert["verdict"])
        for name, probability in (alert["probabilities"] or {}).items():
            assert abs(finals[key]["probabilities"][name] - probability) < 0.01
    assert {key for key, a in finals.items() if a["verdict"] != "abstain"} <= expected.keys()
    contents = {}
    for alert in alerts:
        content = [alert[field] for field in ("revision", "trigger", "posts", "status")]
        assert contents.setdefault(alert["alert_id"], content) == content


@contextmanager
def subscription(broker, topics, name):
    """Yields `read_until(condition, *workers)`, which returns every record so far."""
    records = []
    with follow(broker, topics, name, from_start=True) as feed:

        def read_until(condition, *workers):
            deadline = time.monotonic() + TIMEOUT_S
            while not condition(records):
                assert time.monotonic() < deadline, f"timed out after {len(records)} records"
                for running in workers:
                    running.check_running()
                records.extend(map(json.loads, next(feed)))
            return records

        yield read_until


def last_finals(alerts):
    latest = {a["cascade_id"]: a for a in sorted(alerts, key=lambda alert: alert["revision"])}
    return {key: alert for key, alert in latest.items() if alert["trigger"] == "final"}


def has_finals(expected):
    def condition(alerts):
        finals = last_finals(alerts)
        return all(finals.get(key, {}).get("posts") == a["posts"] for key, a in expected.items())

    return condition


def metric(running, name, **labels):
    families = text_string_to_metric_families(running.get("/metrics")[1])
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    assert samples, f"{name} is not exported"
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
