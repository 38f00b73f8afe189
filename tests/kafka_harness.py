"""Workers on the real broker, with their own topics."""

import json
import time
from contextlib import contextmanager

from kafka import KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from rumorwatch.kafka.clients import follow
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.topics import ensure_topics
from rumorwatch.kafka.worker_process import worker_process

TIMEOUT_S = 240


def worker(broker, topics, folder, *options):
    names = ["--raw-topic", topics.raw, "--alerts-topic", topics.alerts]
    names += ["--rejected-topic", topics.rejected, "--app-id", topics.app_id]
    return worker_process(broker, folder, *names, "--quiet-after", "2", *options)


def send(broker, topics, values):
    ensure_topics(broker, topics, [topics.raw])
    with kafka_client(KafkaProducer, broker) as producer:
        receipts = [
            producer.send(topics.raw, value, key=b"%d" % n) for n, value in enumerate(values)
        ]
        return [receipt.get(30) for receipt in receipts]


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
