"""A graph worker's time, memory and changelog bytes on extreme made-up inputs, through Kafka.

    python -m benchmarks.bounds [sizes] [depth] [live] [soak]

No scorer runs, so requests pile up in Kafka throughout.
"""

import sys
import time
from contextlib import contextmanager
from itertools import chain, count, islice

from benchmarks import rig
from rumornet.cascade.post import Post
from rumorwatch.formats import native
from tests.kafka_harness import QUICK_CLEANING, eventually, metric, worker

SOAK_POSTS, SOAK_BACKLOG = 20_000_000, 15_000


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
    topics, levels = rig.new_topics(), 3000
    with graph_worker(broker, folder, topics) as running:
        started = time.monotonic()
        rig.produce(broker, topics.raw, map(native.encode, one_cascade(levels, True, None)))
        eventually(lambda: metric(running, "rumorwatch_posts_total") == levels, running)
        time.sleep(0.5)
        eventually(lambda: metric(running, "rumorwatch_live_cascades") == 1, running, seconds=900)
        rig.show(
            "levels a second of a chain without root_id", levels / (time.monotonic() - started)
        )


def live(broker, folder):
    topics, cascades = rig.new_topics(), 1_000_000
    with graph_worker(broker, folder, topics) as running:
        load(broker, topics, running, chain.from_iterable(islice(rig.firehose(), cascades)))
        eventually(lambda: metric(running, "rumorwatch_live_cascades") == cascades, running)
        posts = metric(running, "rumorwatch_posts_total")
        rig.show("cascades", cascades, "posts", posts, "peak MB", rig.megabytes(running.process))
    started = time.monotonic()
    with graph_worker(broker, folder, topics) as running:
        rig.produce(broker, topics.raw, [b'{"id": "one more"}'])
        eventually(lambda: metric(running, "rumorwatch_live_cascades") == cascades + 1, running)
        seconds = time.monotonic() - started
        rig.until_idle(running.process)
        rig.show(
            "seconds from restart to the next post",
            seconds,
            "peak MB",
            rig.megabytes(running.process),
        )


def soak(broker, folder):
    """Retention is cut to seconds, so that state turns over as it would in weeks.

    The producer keeps to the worker's pace, since nothing expires during a backlog.
    """
    topics = rig.new_topics()
    short = (
        "--retention",
        "5",
        "--small-retention",
        "3",
        "--quiet-after",
        "2",
        "--erase-within",
        "120",
    )
    block = list(map(native.encode, chain.from_iterable(rig.up_to(rig.firehose(), 100_000))))
    values = (v.replace(b'id":"1', b'id":"%d-' % n) for n in count() for v in block)
    with graph_worker(broker, folder, topics, *short) as running:

        def in_step():
            for sent, value in enumerate(islice(values, SOAK_POSTS), 1):
                yield value
                if sent % SOAK_BACKLOG == 0:
                    while metric(running, "rumorwatch_posts_total") < sent - SOAK_BACKLOG:
                        time.sleep(0.1)
                if sent % (SOAK_POSTS // 10) == 0:
                    cascades = metric(running, "rumorwatch_live_cascades")
                    rig.show(sent, cascades, rig.megabytes(running.process, "VmRSS"))

        rig.show("posts", "live cascades", "resident MB")
        rig.produce(broker, topics.raw, in_step())


if __name__ == "__main__":
    for part in (sizes, depth, live, soak):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            # Without cleaning, the changelog's files hold every byte that was written to it.
            with rig.local_broker(
                "log.cleaner.enable=false\n" if part is sizes else QUICK_CLEANING
            ) as place:
                part(*place)
