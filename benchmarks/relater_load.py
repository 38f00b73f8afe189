"""A long list of checks, loaded over many live cascades, through a real shard and its disk.

    python -m benchmarks.relater_load posts --checks 200000 --cascades 100000

There is no Kafka, and a stand-in answers for the scorer with vectors that were made beforehand.
The checks are Snopes' claims and splices of them. The sources are ordinary posts, each joined to
half of another.
"""

import argparse
import random
from collections import deque
from itertools import batched
from pathlib import Path
from time import process_time

import numpy as np
import psutil

from benchmarks import matching_data as data
from rumornet.cascade.post import Post
from rumornet.matching.vectors import packed
from rumorwatch.pipeline.messages import Arrive, Checked, Tick
from rumorwatch.pipeline.shard import Shard
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import DEFAULT_MEMORY, Rules
from rumorwatch.storage.disk import temporary_store
from rumorwatch.stories.fact_check import FactCheck
from rumorwatch.worker.feedback_reader import CHECKS_PER_S
from tests.cluster import judge
from tests.made_up import fixed_growth

ORDINARY_POSTS = 3000
CHECKS_PER_PACK = 250
PACKS_PER_SAVE = 20
PACKS_PER_LIVE_POST = 25


class Rig:
    """One shard, whose own mail and answers wait their turn as they would in Kafka."""

    def __init__(self, vectors):
        self.store, self.vectors, self.mail = temporary_store(DEFAULT_MEMORY), vectors, deque()
        self.open()
        self.looks, self.alerts, self.pack_seconds, self.waits = 0, 0, [], []
        self.sent_at = {}

    def open(self):
        self.shard = Shard(ShardState(self.store), Rules(min_posts=1), fixed_growth(1), 0, 1)

    def post(self, posts):
        self.mail.append([Arrive(post, 0) for post in posts])

    def step(self):
        start = process_time()
        self.shard.handle(self.mail.popleft(), 0, 0)
        while self.shard.work(0):
            pass
        self.pack_seconds.append(process_time() - start)
        outputs = self.shard.take_outputs()
        self.looks += len(outputs.requests)
        self.alerts += len(outputs.alerts)
        for alert in outputs.alerts:
            if sent_at := self.sent_at.pop(alert.cascade_id, None):
                self.waits.append(process_time() - sent_at)
        batches = [outputs.requests, *batched(outputs.encodings, 4, strict=False)]
        answers = ([judge(r, encode=self.vectors.__getitem__) for r in some] for some in batches)
        self.mail.extend(filter(None, [*outputs.mail, *answers]))
        if not len(self.pack_seconds) % PACKS_PER_SAVE:
            self.tick()
            self.save()

    def tick(self):
        self.mail.append([Tick(0, 0, 0, 0, 0, None)])

    def drain(self):
        while self.mail:
            self.step()

    def save(self):
        self.store.write(self.shard.state.take_changes())
        self.shard.state.release()


def spliced_sources(folder, count):
    draw = random.Random(0)
    posts = draw.sample(data.ordinary_posts(folder, test=True), ORDINARY_POSTS)
    texts, vectors = data.with_vectors(posts)
    for _ in range(count):
        first, second = draw.sample(range(len(texts)), 2)
        words = texts[second].split()
        text = " ".join([texts[first], *words[: len(words) // 2]])
        yield text, packed(vectors[first] + vectors[second] / 2)


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--checks", type=int, default=200_000)
    parser.add_argument("--cascades", type=int, default=100_000)
    arguments = parser.parse_args()
    claims, vectors = data.with_vectors(data.snopes_claims(arguments.posts)[: arguments.checks])
    known = dict(zip(claims, packed(vectors), strict=True))
    for _, texts, spliced in data.spliced_claims(
        arguments.posts, arguments.checks - len(claims), 1
    ):
        claims += texts
        known |= zip(texts, packed(spliced), strict=True)
    sources = list(spliced_sources(arguments.posts, arguments.cascades))
    rig, before, start = Rig(known | dict(sources)), megabytes(), process_time()

    for some in batched(enumerate(sources), 128, strict=False):
        rig.post(Post(f"s{number}", 0, text=text) for number, (text, _) in some)
        rig.drain()
    seconds, filled = process_time() - start, megabytes()
    print(f"{len(sources):,} cascades: {seconds:.0f} CPU-s, {filled - before:.0f} MB")
    print(rig.shard.relater.counts(), flush=True)

    checks = (FactCheck(f"k{n}", (0, 0, n), "false", None, text) for n, text in enumerate(claims))
    unsent, live = deque(batched(checks, CHECKS_PER_PACK, strict=False)), 0
    rig.looks, rig.alerts, rig.pack_seconds, start = 0, 0, [], process_time()
    next_pack_at = start
    relater = rig.shard.relater
    while unsent or rig.mail or relater.counts().rounds_due:
        if unsent and (process_time() >= next_pack_at or not rig.mail):
            next_pack_at = process_time() + CHECKS_PER_PACK / CHECKS_PER_S
            rig.mail.append([*map(Checked, unsent.popleft())])
        if not len(rig.pack_seconds) % PACKS_PER_LIVE_POST:
            rig.sent_at[f"live{(live := live + 1)}"] = process_time()
            rig.post([Post(f"live{live}", 0, text=sources[live][0])])
        if not (unsent or rig.mail):
            rig.tick()
        rig.step()
    print(
        f"{len(claims):,} checks: {process_time() - start:.0f} CPU-s, {megabytes() - filled:.0f} MB"
    )
    print(f"looks at old cascades: {rig.looks - live}; their alerts: {rig.alerts - live:,}")
    for name, values in (("a pack of mail", rig.pack_seconds), ("a live alert", rig.waits)):
        median, p99, most = np.percentile(values, [50, 99, 100]) * 1000
        print(f"{name}, of {len(values):,}: median {median:.0f} ms, p99 {p99:.0f}, most {most:.0f}")

    start = process_time()
    rig.mail.append([Checked(FactCheck("review", (0, 0, 0), "false", "s0"))])
    rig.drain()
    print(f"one review, until it has reached every cascade: {process_time() - start:.1f} CPU-s")
    for size in (1, 128):
        start = process_time()
        rig.post(Post(f"later{size}-{n}", 0, text=sources[n][0]) for n in range(size))
        rig.drain()
        print(f"a batch of {size} new cascades: {(process_time() - start) * 1000:.0f} ms")
    rig.save()
    start = process_time()
    rig.open()
    print(f"opening the shard again: {process_time() - start:.0f} CPU-s")


if __name__ == "__main__":
    main()
