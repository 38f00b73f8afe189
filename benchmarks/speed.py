"""rumorwatch beside its peers, on the same inputs, in one run. Use a quiet machine.

    python -m benchmarks.speed TWITTER15 PHEME CED [--only graph scorer service] [--sizes small]

Quix Streams gets its own environment in your cache, since its pins and ours differ.
"""

import argparse
import gc
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from kafka.admin import OffsetSpec
from platformdirs import user_cache_path

from benchmarks import rig
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.corpora import read_corpus
from rumorwatch.kafka import offsets
from rumorwatch.kafka.topics import ensure_topics
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.processes import child_process
from rumorwatch.settings import Rules, Scoring
from rumorwatch.sources.inputs import read_sources
from tests import kafka_harness as harness
from tests.made_up import run as run_command

ROOT = Path(__file__).parents[1]
QUIX = "quixstreams==3.28.2"
# Posts in the large input; the small one has a fifth. They keep the slowest peer within minutes.
POSTS = {
    "graph": {"Twitter15": 200_000, "PHEME": 100_000, "CED": 100_000, "firehose": 100_000},
    "scorer": {"Twitter15": 200_000, "PHEME": 4000, "CED": 25_000, "firehose": 15_000},
    "service": {"Twitter15": 60_000, "PHEME": 2500, "CED": 10_000, "firehose": 10_000},
}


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
    """Seconds, CPU seconds, peak MB, records of the `output` topic, and seconds to start."""
    (broker, _), topics = place, rig.new_topics()
    ensure_topics(broker, topics, [topics.raw, topics.alerts, topics.mail, topics.requests])
    topic, launched = getattr(topics, output), time.monotonic()
    with ExitStack() as stack:
        processes = start(stack, topics)
        warm_up = [b'{"id": "w", "text": "Warming up", "expected_size": 50}']
        warm_up += [b'{"id": "w%d", "parent_id": "w"}' % n for n in range(4)]
        rig.produce(broker, topics.raw, warm_up)
        harness.eventually(lambda: running(processes) and held(broker, topic), seconds=180)
        start_s = time.monotonic() - launched
        rig.until_idle(*processes)
        before, started, cpu = held(broker, topic), time.monotonic(), rig.cpu_seconds(*processes)
        rig.produce(broker, topics.raw, values)
        ended, spent = rig.until_idle(*processes)
        running(processes)
        peak = sum(map(rig.megabytes, processes))
        for process in processes:
            process.kill()
        return ended - started, spent - cpu, peak, held(broker, topic) - before, start_s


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


def graph(place, name, cascades, model):
    values, quix = rig.records(cascades), peer(place, quix_python(), "quix_graph", "quix-state")
    (_, own, _, looks, _), (_, other, _, peer_looks, _) = (
        measure(place, start, values, "requests")
        for start in (ours(place, "--role", "graph"), quix)
    )
    rates = ("posts per CPU-second", len(values) / own, "Quix Streams", len(values) / other)
    rig.show("graph", name, len(values), *rates, f"{other / own:.1f}x", "looks", looks, peer_looks)


def service(place, name, cascades, model):
    values = rig.records(cascades)
    own, _, peak, alerts, start_s = measure(
        place, ours(place, "--model", str(model)), values, "alerts"
    )
    for unit in ("cascade", "post") if name == "Twitter15" else ("post",):
        plain = peer(place, sys.executable, "plain_service", model, unit)
        other, _, peer_peak, peer_alerts, peer_start_s = measure(place, plain, values, "alerts")
        rates = (
            "posts/s",
            len(values) / own,
            f"plain, a value for each {unit}",
            len(values) / other,
        )
        costs = (
            "alerts",
            alerts,
            peer_alerts,
            "peak MB",
            peak,
            peer_peak,
            "start s",
            start_s,
            peer_start_s,
        )
        rig.show("service", name, len(values), *rates, f"{other / own:.1f}x", *costs)


def scaling(place, name, cascades, model):
    values = rig.records(cascades)
    rates = [
        len(values) / measure(place, ours(place, "--role", "graph", count=n), values, "requests")[0]
        for n in (1, 2)
    ]
    rig.show("scaling", name, len(values), "posts/s with one graph worker, then two", *rates)


def scorer(place, name, cascades, model):
    from benchmarks.scoring import compare

    looks, own, other = compare(model, cascades, "cpu")
    rig.show(
        "scorer",
        name,
        looks,
        "looks/s",
        looks / own,
        "transformers",
        looks / other,
        f"{other / own:.2f}x",
    )


def files(place, name, cascades, model):
    from rumorwatch.scoring.judge import Judge

    path, values = place[1] / "events", rig.records(cascades)
    path.write_bytes(b"\n".join(values))
    judge, seconds, citing = Judge.load(Scoring(model)), [], []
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
    parser.add_argument("corpora", type=Path, nargs=3)
    parser.add_argument("--only", nargs="+", choices=rows, default=list(rows))
    parser.add_argument(
        "--sizes", nargs="+", choices=["small", "large"], default=["small", "large"]
    )
    parser.add_argument(
        "--workloads", nargs="+", choices=POSTS["graph"], default=list(POSTS["graph"])
    )
    arguments = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(str(ROOT / part) for part in ("", "stream", "model"))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # our scorer sets this itself; it helps a peer too
    folders = dict(zip(POSTS["graph"], arguments.corpora, strict=False))
    with rig.local_broker() as place:
        for name in arguments.workloads:
            if name in folders:
                cascades = [cascade.posts for cascade in read_corpus(folders[name])]
                random.Random(0).shuffle(cascades)
            else:
                cascades = rig.up_to(rig.firehose(), 200_000)
            model = rig.chinese_model(place[1]) if name == "CED" else DEFAULT_MODEL
            for row in arguments.only:
                if row not in POSTS:
                    if name == "Twitter15" or (row, name) == ("files", "PHEME"):
                        rows[row](
                            place, name, cascades if name == "Twitter15" else cascades[:500], model
                        )
                    continue
                for size in arguments.sizes:
                    posts = POSTS[row][name] // (5 if size == "small" else 1)
                    rows[row](place, name, rig.up_to(cascades, posts), model)


if __name__ == "__main__":
    main()
