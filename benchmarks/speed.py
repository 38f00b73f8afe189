"""rumorwatch beside its peers, on the same inputs, in one run. Use a quiet machine.

    python -m benchmarks.speed TWITTER15 PHEME CED POSTS [--only graph scorer service]

Quix Streams gets its own environment in your cache, since its pins and ours differ.
"""

import argparse
import gc
import json
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from kafka.admin import OffsetSpec
from platformdirs import user_cache_path

from benchmarks import rig
from benchmarks.peers.stock_scorer import OPENVINO
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.corpora import read_corpus
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumorwatch.kafka import offsets
from rumorwatch.kafka.clients import read_to_end
from rumorwatch.kafka.topics import ensure_topics
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.processes import child_process
from rumorwatch.settings import Rules, Scoring
from rumorwatch.sources.inputs import read_sources
from tests import kafka_harness as harness
from tests.made_up import run as run_command

ROOT = Path(__file__).parents[1]
QUIX = "quixstreams==3.28.2"
WORKLOADS = ("Twitter15", "PHEME", "CED", "ordinary", "firehose")
# Posts in the large input; the small one has a fifth. They keep the slowest peer within minutes.
POSTS = {
    "graph": {"Twitter15": 200_000, "PHEME": 100_000, "CED": 100_000, "firehose": 100_000},
    "scorer": {"Twitter15": 60_000, "PHEME": 2500, "ordinary": 11_000},
    "service": {"Twitter15": 60_000, "PHEME": 2500, "ordinary": 11_000},
    "scaling": {"Twitter15": 600_000},
    "files": {"Twitter15": 200_000, "PHEME": 5000, "ordinary": 11_000},
}


class Run(NamedTuple):
    """Or, with an array in each field, several."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    records: list[bytes]


def workload(name, folders):
    """Its cascades, and their labels by id."""
    if name == "firehose":
        return rig.up_to(rig.firehose(), 200_000), {}
    folder = folders[WORKLOADS.index(name)]
    if name == "ordinary":
        labelled = list(rig.ordinary_stream(folder))
    else:
        labelled = [(cascade.posts, cascade.label) for cascade in read_corpus(folder)]
        random.Random(0).shuffle(labelled)
    return [posts for posts, _ in labelled], {posts[0].id: label for posts, label in labelled}


def quix_python():
    folder = user_cache_path("rumorwatch") / QUIX
    if not folder.exists():
        subprocess.check_call([sys.executable, "-m", "venv", folder])
        subprocess.check_call([folder / "bin/pip", "install", "-q", QUIX, "msgspec", "networkx"])
    return str(folder / "bin/python")


def held(broker, topic):
    with harness.admin_client(broker) as admin:
        tps = offsets.partitions_of(admin, topic)
        return sum(offsets.offsets_at(admin, tps, OffsetSpec.LATEST).values())


def running(processes):
    assert all(process.poll() is None for process in processes), processes
    return True


def measure(place, start, values, output):
    """`output` names the topic whose records count."""
    (broker, _), topics = place, rig.new_topics()
    ensure_topics(broker, topics, [topics.raw, topics.alerts, topics.mail, topics.requests])
    topic = getattr(topics, output)
    with ExitStack() as stack:
        processes = start(stack, topics)
        warm_up = [b'{"id": "w", "text": "Warming up", "expected_size": 50}']
        warm_up += [b'{"id": "w%d", "parent_id": "w"}' % n for n in range(4)]
        rig.produce(broker, topics.raw, warm_up)
        harness.eventually(lambda: running(processes) and held(broker, topic), seconds=180)
        rig.until_idle(*processes)
        started, cpu = time.monotonic(), rig.cpu_seconds(*processes)
        rig.produce(broker, topics.raw, values)
        ended, spent = rig.until_idle(*processes)
        running(processes)
        peak = sum(map(rig.megabytes, processes))
        for process in processes:
            process.kill()
    records = [record.value for record in read_to_end(broker, topic)]
    return Run(ended - started, spent - cpu, peak, records)


def in_turns(place, starts, values, output, turns):
    rounds = [[measure(place, start, values, output) for start in starts] for _ in range(turns)]
    return [
        Run(*np.array([run[:-1] for run in runs]).T, [run.records for run in runs])
        for runs in zip(*rounds, strict=True)
    ]


def ours(place, *options, count=1):
    def start(stack, topics):
        more = ("--quiet-after", "1800", *options)
        workers = [
            stack.enter_context(harness.worker(place[0], topics, place[1], *more))
            for _ in range(count)
        ]
        for each in workers * 2:
            each.wait_until_ready()
        return [each.process for each in workers]

    return start


def peer(place, python, module, *arguments):
    def start(stack, topics):
        command = [python, "-m", f"benchmarks.peers.{module}", place[0].servers, topics.app_id]
        return [
            stack.enter_context(
                child_process([*command, *map(str, arguments)], sys.stderr, place[1])
            )
        ]

    return start


def graph(place, name, cascades, labels, turns):
    values, quix = rig.records(cascades), peer(place, quix_python(), "quix_graph", "quix-state")
    own, other = in_turns(place, (ours(place, "--role", "graph"), quix), values, "requests", turns)
    rates = (len(values) / np.median(runs.cpu_seconds) for runs in (own, other))
    ratio = rig.spread(other.cpu_seconds / own.cpu_seconds)
    rig.show("graph", name, len(values), "posts a CPU-second, ours and Quix's", *rates, ratio)
    rig.show("", "looks", len(own.records[-1]), len(other.records[-1]))


def service(place, name, cascades, labels, turns):
    values, plain = (
        rig.records(cascades),
        peer(place, sys.executable, "plain_service", DEFAULT_MODEL),
    )
    both = own, other = in_turns(place, (ours(place), plain), values, "alerts", turns)
    rates = (len(values) / np.median(runs.seconds) for runs in both)
    ratio = rig.spread(other.seconds / own.seconds)
    rig.show("service", name, len(values), "posts/s, ours and plain", *rates, ratio)
    rig.show(
        *("", "accuracy", *(f"{accuracy(runs.records[-1], labels):.3f}" for runs in both)),
        *("alerts", *(len(runs.records[-1]) for runs in both)),
        *("peak MB", *(max(runs.peak_megabytes) for runs in both)),
    )


def accuracy(alerts, labels):
    """Of each cascade's last verdict."""
    verdicts = {alert["cascade_id"]: alert["verdict"] for alert in map(json.loads, alerts)}
    return np.mean([verdict == labels[key] for key, verdict in verdicts.items() if key in labels])


def scaling(place, name, cascades, labels, turns):
    values = rig.records(cascades)
    rates = [
        len(values) / measure(place, ours(place, "--role", "graph", count=n), values, "requests")[0]
        for n in (1, 2)
    ]
    rig.show("scaling", name, len(values), "posts/s with one graph worker, then two", *rates)


def scorer(place, name, cascades, labels, turns):
    from benchmarks import scoring

    views, alarm = scoring.views_of(DEFAULT_MODEL, cascades), AlarmSettings()
    screens = [Scorer.load(DEFAULT_MODEL, "cpu", alarm, screen=on) for on in (True, False)]
    scorers = screens[:1] + scoring.with_peers(screens[1], DEFAULT_MODEL, alarm, [OPENVINO, None])
    for each in scorers:
        each.score(views[:60])
    seconds = np.array(
        [[scoring.cold_seconds(s, s.score, [views]) for s in scorers] for _ in range(turns)]
    )
    title = "looks/s: ours, without the screen, OpenVINO, transformers"
    ratios = (rig.spread(seconds[:, 2:].min(1) / own) for own in seconds.T[:2])
    rig.show("scorer", name, len(views), title, *(len(views) / np.median(seconds, 0)), *ratios)


def files(place, name, cascades, labels, turns):
    from rumorwatch.scoring.judge import Judge

    path, values = place[1] / "events", rig.records(cascades)
    path.write_bytes(b"\n".join(values))
    judge, seconds, citing = Judge.load(Scoring()), [], []
    attribute = judge.scorer._attributor.attribute

    def timed(*arguments):
        started, found = time.monotonic(), attribute(*arguments)
        citing.append(time.monotonic() - started)
        return found

    judge.scorer._attributor.attribute = timed
    gc.set_threshold(100_000, 50, 100)  # as `score` does
    for _ in range(2):
        started, citing[:] = time.monotonic(), []
        judge.scorer._attributor.clear()
        run = FileRun(Rules(), judge.scorer.manifest.forecast)
        flags = [a.flagged for alerts in run.alerts(read_sources([path]), judge) for a in alerts]
        seconds.append(time.monotonic() - started)
    rates = ("posts/s", len(values) / seconds[0], "with texts cached", len(values) / seconds[1])
    evidence = f"evidence {sum(citing) / seconds[0]:.1%} with {sum(flags) / len(flags):.0%} flagged"
    rig.show("score", name, len(values), *rates, evidence)
    started = time.monotonic()
    run_command("publish", path, "--broker", place[0].servers, "--raw-topic", rig.new_topics().raw)
    rig.show("publish", name, len(values), "posts/s", len(values) / (time.monotonic() - started))


def main():
    rows = {row.__name__: row for row in (graph, scorer, service, scaling, files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs=4)
    parser.add_argument("--only", nargs="+", choices=rows, default=list(rows))
    parser.add_argument(
        "--sizes", nargs="+", choices=["small", "large"], default=["small", "large"]
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(str(ROOT / part) for part in ("", "stream", "model"))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # our scorer sets this itself; it helps a peer too
    with rig.local_broker() as place:
        for name in arguments.workloads:
            rows_here = [row for row in arguments.only if name in POSTS[row]]
            cascades, labels = workload(name, arguments.folders) if rows_here else ([], {})
            for row in rows_here:
                for size in arguments.sizes:
                    posts = POSTS[row][name] // (5 if size == "small" else 1)
                    rows[row](place, name, rig.up_to(cascades, posts), labels, arguments.turns)


if __name__ == "__main__":
    main()
