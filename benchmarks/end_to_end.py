"""A corpus through Apache Kafka and one worker: the rate, the latency, and agreement with `score`.

    python benchmarks/end_to_end.py SOURCE [--rate POSTS_PER_SECOND]

Without --rate the whole input is in the topic before the worker reads, which gives the top rate.
With it, posts are published at that steady pace, which gives the latency. Exits 1 if a final
verdict differs from the one that `score` gives.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from rumorwatch.sources import Batch, paced, read_source

from rumorwatch.kafka.broker import running_broker
from rumorwatch.kafka.clients import follow, publish
from rumorwatch.kafka.worker_process import worker_process
from rumorwatch.processes import LOOPBACK, RUMORWATCH, free_port
from rumorwatch.settings import Topics

QUIET_AFTER_S = 10
TIMEOUT_S = 3600
TOPICS = Topics()


def through_score(events):
    started = time.monotonic()
    output = subprocess.check_output([*RUMORWATCH, "score", events])
    seconds = time.monotonic() - started
    alerts = map(json.loads, output.splitlines())
    return {alert["cascade_id"]: alert for alert in alerts if alert["trigger"] == "final"}, seconds


def total(worker, name):
    families = text_string_to_metric_families(worker.get("/metrics")[1])
    return sum(s.value for family in families for s in family.samples if s.name == name)


def through_kafka(lines, rate, expected, folder):
    """The last finals, every alert, and seconds until all was routed and all had a final."""
    port = free_port()
    broker = f"{LOOPBACK}:{port}"
    with ExitStack() as stack:
        stack.enter_context(running_broker(port, folder))
        feed = stack.enter_context(follow(broker, TOPICS, TOPICS.alerts, from_start=True))
        options = ("--quiet-after", str(QUIET_AFTER_S))
        scoring = stack.enter_context(worker_process(broker, folder, "--role", "score"))
        scoring.wait_until_ready()
        if not rate:
            publish(
                broker, TOPICS, [Batch("", lines[n : n + 2000]) for n in range(0, len(lines), 2000)]
            )
        graph = stack.enter_context(worker_process(broker, folder, "--role", "graph", *options))
        graph.wait_until_ready()
        started = time.monotonic()
        if rate:
            # Ten-millisecond ticks, on a schedule that does not wait for the worker.
            timed = [x._replace(replay_ms=10 * int(n * 100 / rate)) for n, x in enumerate(lines)]
            batches = paced([Batch("", timed)], 1)
            threading.Thread(target=publish, args=(broker, TOPICS, batches), daemon=True).start()
        finals, alerts, routed, checked = {}, [], None, 0.0
        while len(finals) < len(expected):
            for alert in map(json.loads, next(feed)):
                alerts.append(alert)
                wanted = expected.get(alert["cascade_id"], {})
                if alert["trigger"] == "final" and alert["posts"] == wanted.get("posts"):
                    finals[alert["cascade_id"]] = alert
            elapsed = time.monotonic() - started
            if elapsed > TIMEOUT_S:
                sys.exit(f"only {len(finals)} of {len(expected)} cascades had their final alert")
            if elapsed > checked + 0.25:
                checked = elapsed
                graph.check_running()
                scoring.check_running()
                if not routed and total(graph, "rumorwatch_posts_total") == len(lines):
                    routed = elapsed
        return finals, alerts, routed, time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--rate", type=float)
    arguments = parser.parse_args()
    lines = [line for batch in read_source(arguments.source) for line in batch.lines]
    with tempfile.TemporaryDirectory() as temporary:
        events = Path(temporary) / "events.jsonl"
        events.write_bytes(b"\n".join(line.value for line in lines))
        expected, score_s = through_score(events)
        finals, alerts, routed_s, done_s = through_kafka(
            lines, arguments.rate, expected, Path(temporary)
        )
    same = sum(finals[key]["verdict"] == alert["verdict"] for key, alert in expected.items())
    gap = max(
        abs(finals[key]["probabilities"][name] - value)
        for key, alert in expected.items()
        for name, value in (alert["probabilities"] or {}).items()
    )
    latencies = [alert["latency_ms"] for alert in alerts if alert["trigger"] == "checkpoint"]
    p50, p95, p99 = np.percentile(latencies, [50, 95, 99])
    print(f"{len(lines):,} posts, {len(expected):,} cascades, {len(alerts):,} alerts")
    print(f"same final verdict as score: {same:,}; largest gap in a probability: {gap:.5f}")
    for name, seconds in {
        "score, with start-up": score_s,
        "all posts accepted": routed_s,
        f"last final, with {QUIET_AFTER_S} s of quiet": done_s,
    }.items():
        print(f"{name}: {seconds:.1f} s, {len(lines) / seconds:,.0f} posts/s")
    if arguments.rate:
        print(f"checkpoint latency: p50 {p50:.0f} ms, p95 {p95:.0f} ms, p99 {p99:.0f} ms")
    sys.exit(same < len(expected) or gap > 0.01)


if __name__ == "__main__":
    main()
