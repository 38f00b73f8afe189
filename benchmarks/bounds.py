"""A graph worker's time, memory and changelog bytes on extreme made-up inputs, through Kafka.

    python -m benchmarks.bounds [sizes] [depth] [stream]

No scorer runs, so requests pile up in Kafka throughout.
"""

import multiprocessing
import os
import shutil
import sys
import time
from contextlib import contextmanager
from itertools import islice

from benchmarks import bluesky_stream, rig
from rumornet.cascade.post import Post
from rumorwatch.formats import native
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.pipeline.mailbox import owner_of
from tests.kafka_harness import eventually, metric, worker

GAUGES = ("live_cascades", "clock_delay_seconds")


@contextmanager
def graph_worker(broker, folder, topics, *options):
    with worker(
        broker, topics, folder, "--role", "graph", "--quiet-after", "1800", *options
    ) as running:
        running.wait_until_ready()
        yield running


def load(broker, topics, running, posts):
    """The CPU seconds that the worker takes over these posts."""
    before = rig.cpu_seconds(running.process)
    rig.produce(broker, topics.raw, map(native.encode, posts))
    return rig.until_idle(running.process, quiet_s=3)[1] - before


def one_cascade(size, is_chain, root_id):
    yield Post("0", 0, text="A made-up source")
    for n in range(1, size):
        yield Post(str(n), n, "retweet", str(n - 1) if is_chain else "0", root_id=root_id)


def sizes(broker, folder):
    rig.show("shape", "posts", "CPU seconds", "changelog MB", "peak MB")
    for name, root_id in (("star", None), ("chain with root_id", "0")):
        for size in (100_000, 1_000_000):
            topics = rig.new_topics()
            with graph_worker(broker, folder, topics) as running:
                seconds = load(broker, topics, running, one_cascade(size, bool(root_id), root_id))
                assert metric(running, "rumorwatch_posts_total") == size
                assert metric(running, "rumorwatch_live_cascades") == 1
                written = sum(p.stat().st_size for p in folder.glob(f"log/{topics.state}-*/*.log"))
                rig.show(
                    name, size, f"{seconds:.1f}", written / 2**20, rig.megabytes(running.process)
                )


def depth(broker, folder):
    rig.show("levels of a chain without root_id", "levels a second")
    for levels in (3000, 100_000):
        topics = rig.new_topics()
        with graph_worker(broker, folder, topics) as running:
            values = list(map(native.encode, one_cascade(levels, True, None)))
            started = time.monotonic()
            rig.produce(broker, topics.raw, values)
            ended = rig.until_idle(running.process, quiet_s=3)[0]
            shard = owner_of("0", topics.partitions)
            state = saved_state(broker, topics, shard, topics.partitions)
            assert state.cascades["0"].size == levels
            rig.show(levels, levels / (ended - started))


def stream(broker, folder):
    """Default settings, and a producer that does not wait. Then restarts, with and without disk."""
    topics, posts = rig.new_topics(), int(os.environ.get("POSTS", 20_000_000))
    with graph_worker(broker, folder, topics) as running:
        values = islice(bluesky_stream.events(), posts)
        multiprocessing.get_context("fork").Process(
            target=rig.produce, args=(broker, topics.raw, values)
        ).start()
        rig.show("posts", "cascades", "MB now", "peak MB", "posts a CPU-second", "clock's delay s")
        done, cpu = 0, rig.cpu_seconds(running.process)
        for tenth in range(1, 11):
            while (taken := metric(running, "rumorwatch_posts_total")) < posts * tenth // 10:
                running.check_running()
                time.sleep(1)
            rate = (taken - done) / (rig.cpu_seconds(running.process) - cpu)
            done, cpu = taken, rig.cpu_seconds(running.process)
            megabytes = (rig.megabytes(running.process, field) for field in ("VmRSS", "VmHWM"))
            gauges = (metric(running, f"rumorwatch_{name}") for name in GAUGES)
            rig.show(taken, next(gauges), *megabytes, rate, *gauges)
        started = time.monotonic()
        while metric(running, "rumorwatch_clock_delay_seconds") > 3:
            assert running.get("/healthz")[0] == 200
            time.sleep(1)
        peak = rig.megabytes(running.process)
        rig.show("seconds until the timers caught up", time.monotonic() - started, "peak MB", peak)
        cascades = metric(running, "rumorwatch_live_cascades")
    on_disk, logged = (
        sum(path.stat().st_size for path in folder.glob(pattern)) / posts
        for pattern in ("state/*/0/*", f"log/{topics.state}-*/*.log")
    )
    rig.show("bytes a post on disk", on_disk, "and in the state topic", logged)
    for turn, name in enumerate(("with its disk", "without"), 1):
        rig.produce(broker, topics.raw, [b'{"id": "one more, %d"}' % turn])
        started = time.monotonic()
        with graph_worker(broker, folder, topics) as running:
            eventually(
                lambda: metric(running, "rumorwatch_posts_total") >= 1, running, seconds=3600
            )
            seconds, peak = time.monotonic() - started, rig.megabytes(running.process)
            rig.show(f"seconds to the next post, {name}", f"{seconds:.1f}", "peak MB", peak)
            assert metric(running, "rumorwatch_live_cascades") >= cascades
        shutil.rmtree(folder / "state")


if __name__ == "__main__":
    for part in (sizes, depth, stream):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with rig.local_broker() as place:
                part(*place)
