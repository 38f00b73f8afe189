"""A corpus through Apache Kafka and one worker: the rate, the latency, and agreement with `score`.

    python -m benchmarks.end_to_end SOURCE [--latency-seconds 30]

First all of the input is published at once, which gives the top rate. Then a new worker gets the
first of it at half that rate, on a schedule that does not wait, and a subscriber times the alerts.
"""

import argparse
import json
import multiprocessing
import subprocess
import time
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks import rig
from rumorwatch.kafka.clients import follow
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.sources.inputs import read_sources
from tests import kafka_harness as harness

QUIET_AFTER_S = 3


def through_score(values, folder):
    (folder / "events").write_bytes(b"\n".join(values))
    started = time.monotonic()
    output = subprocess.check_output([*RUMORWATCH, "score", folder / "events"])
    seconds = time.monotonic() - started
    rig.show("score, with start-up", f"{seconds:.1f} s", "posts/s", len(values) / seconds)
    return harness.last_finals([json.loads(line) for line in output.splitlines()])


def flood(broker, folder, values, expected):
    topics = rig.new_topics()
    with harness.worker(broker, topics, folder, "--quiet-after", str(QUIET_AFTER_S)) as running:
        running.wait_until_ready()
        started = time.monotonic()
        rig.produce(broker, topics.raw, values)
        seconds = rig.until_idle(running.process, quiet_s=QUIET_AFTER_S + 3)[0] - started
        with harness.subscription(broker, topics, topics.alerts) as read_until:
            alerts = read_until(harness.has_finals(expected), running)
        harness.assert_same_finals(alerts, expected)
        rig.show(
            "posts", len(values), "finals equal to score's", len(expected), "alerts", len(alerts)
        )
        rig.show(
            "through Kafka",
            f"{seconds:.1f} s",
            "posts/s",
            len(values) / seconds,
            "peak MB",
            rig.megabytes(running.process),
        )
    return len(values) / seconds


def paced(broker, folder, values, rate, program=RUMORWATCH):
    """The 50th, 95th and 99th percentiles of latency, in milliseconds."""
    topics, delays = rig.new_topics(), []
    with harness.worker(
        broker, topics, folder, "--quiet-after", "1800", program=program
    ) as running:
        running.wait_until_ready()
        with follow(broker, topics, topics.alerts, from_start=True) as feed:
            rig.until_idle(running.process)
            producer = multiprocessing.get_context("spawn").Process(
                target=rig.produce, args=(broker, topics.raw, values, rate)
            )
            producer.start()
            heard_at = time.time()
            while producer.is_alive() or time.time() - heard_at < 2:
                for alert in map(json.loads, next(feed)):
                    heard_at = time.time()
                    # latency_ms runs from the Kafka timestamp of the record that fired the look.
                    emitted_at = datetime.fromisoformat(alert["emitted_at"]).timestamp()
                    delays.append(heard_at - emitted_at + alert["latency_ms"] / 1000)
        p50, p95, p99 = np.percentile(delays, [50, 95, 99]) * 1000
        rig.show("at posts/s", rate, "alerts", len(delays), "ms p50", p50, "p95", p95, "p99", p99)
        name = "rumorwatch_detection_latency_seconds"
        count = harness.metric(running, f"{name}_count")
        for bound in ("0.1", "0.25", "0.5"):
            counted = harness.metric(running, f"{name}_bucket", le=bound) / count
            heard = np.mean(np.array(delays) <= float(bound))
            rig.show(f"within {bound} s: histogram {counted:.1%}, subscriber {heard:.1%}")
        running.process.kill()
    return p50, p95, p99


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--latency-seconds", type=float, default=30)
    parser.add_argument("--rate", type=float, help="Only time the latency, at this many posts/s.")
    arguments = parser.parse_args()
    values = [line.value for batch in read_sources([arguments.source]) for line in batch.lines]
    with rig.local_broker() as (broker, folder):
        rate = arguments.rate or flood(broker, folder, values, through_score(values, folder)) / 2
        paced(broker, folder, values[: round(rate * arguments.latency_seconds)], rate)


if __name__ == "__main__":
    main()
