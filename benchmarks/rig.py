"""What the benchmarks share: workloads, a broker, a cheap producer, and a process's costs."""

import asyncio
import random
import tempfile
import time
import uuid
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from aiokafka import AIOKafkaProducer
from msgspec.structs import replace

from rumornet.cascade.post import Post
from rumornet.corpora.posts import ORDINARY_SETS, read_lone_posts, read_set
from rumorwatch.local.broker import running_broker
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.settings import Broker, Topics
from rumorwatch.sources.inputs import replay_cascades

PARTITIONS = 4
_RECORDS_PER_SEND = 500
_WORDS = sorted({w for posts in made_up_cascades() for p in posts for w in p.text.lower().split()})


def firehose(seed=0):
    """Endless made-up cascades: nine in ten have one post, and the rest a heavy-tailed size."""
    draw = random.Random(seed)
    texts = [" ".join(draw.choices(_WORDS, k=draw.randint(4, 14))) for _ in range(997)]
    for number in range(10**12):

        def text():
            return f"{draw.choice(texts)} {draw.choice(texts)}"

        posts = [Post(f"1{number:012d}000000", number, text=text())]
        size = 1 if draw.random() < 0.9 else min(round(2 * draw.paretovariate(1.2)), 3000)
        for index in range(1, size):
            parent = posts[0] if draw.random() < 0.7 else draw.choice(posts)
            post_id, at_ms = f"1{number:012d}{index:06d}", number + 5000 * index
            kind, said = ("reply", text()) if draw.random() < 0.15 else ("retweet", "")
            posts.append(Post(post_id, at_ms, kind, parent.id, said))
        yield posts


def ordinary_stream(folder, seed=0):
    """Real posts that no model here learnt from, 1% of them rumors, with `firehose`'s spreads.

    Replies take their texts from real replies to other posts. Each cascade comes with its label.
    A source gives its cascade's size, so that each of five posts is scored without timers.
    """
    draw = random.Random(seed)
    sources = read_lone_posts(folder, "test", ORDINARY_SETS)
    sources += draw.sample(read_lone_posts(folder, "test", ["noted"]), len(sources) // 99)
    replies = [row.text for row in read_set(folder, "twitter15_16_replies")]
    for each in (sources, replies):
        draw.shuffle(each)
    for labelled, (source, *responses) in zip(sources, firehose(seed), strict=False):
        posts = [replace(post, text=post.text and replies.pop()) for post in responses]
        source = replace(source, text=labelled.source.text, expected_size=len(posts) + 1)
        yield [source, *posts], labelled.label


def up_to(cascades, posts):
    """The first cascades that together have that many posts."""
    taken = []
    for cascade in cascades:
        if posts <= 0:
            break
        taken.append(cascade)
        posts -= len(cascade)
    return taken


def records(cascades):
    return [line.value for batch in replay_cascades(cascades, "") for line in batch.lines]


@contextmanager
def local_broker(extra=""):
    port = free_port()
    with tempfile.TemporaryDirectory() as name, running_broker(port, Path(name), extra) as process:
        try:
            yield Broker(f"{LOOPBACK}:{port}"), Path(name)
        finally:
            process.kill()


def new_topics():
    name = uuid.uuid4().hex[:8]
    public = {
        kind: f"{name}.{kind}" for kind in ("raw", "alerts", "rejected", "feedback", "stories")
    }
    return Topics(app_id=name, **public)


def produce(broker, topic, values, rate=None):
    """Unkeyed, in turn to each partition. `rate` is an open-loop pace, in ticks of 10 ms."""
    size = max(round(rate / 100), 1) if rate else _RECORDS_PER_SEND

    async def run():
        options = {"bootstrap_servers": broker.servers, "max_batch_size": 900_000}
        async with AIOKafkaProducer(**options) as producer:
            await producer.partitions_for(topic)
            remaining, started, number = iter(values), time.monotonic(), 0
            while chunk := list(islice(remaining, size)):
                batch = producer.create_batch()
                for value in chunk:
                    assert batch.append(key=None, value=value, timestamp=None)
                if rate:
                    await asyncio.sleep(started + number * size / rate - time.monotonic())
                await producer.send_batch(batch, topic, partition=number % PARTITIONS)
                number += 1

    asyncio.run(run())


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(*processes):
    return sum(sum(each.cpu_times()[:2]) for process in processes for each in family(process))


def megabytes(process, field="VmHWM"):
    """The peak resident memory of a process and its children, or with VmRSS the present one."""
    lines = [
        x for p in family(process) for x in Path(f"/proc/{p.pid}/status").read_text().splitlines()
    ]
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def until_idle(*processes, quiet_s=1.5):
    """Returns the time and their CPU seconds when they were last busy."""
    busy = last = (time.monotonic(), cpu_seconds(*processes))
    while last[0] - busy[0] < quiet_s:
        time.sleep(0.1)
        now = (time.monotonic(), cpu_seconds(*processes))
        if now[1] - last[1] > 0.3 * (now[0] - last[0]):
            busy = now
        last = now
    return busy


def spread(ratios):
    return f"{np.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"


def show(*cells):
    print(
        "|",
        " | ".join(f"{c:,.0f}" if isinstance(c, int | float) else c for c in cells),
        "|",
        flush=True,
    )
