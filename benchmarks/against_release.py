"""This checkout beside the first release, in alternating turns. Use a quiet machine.

    python -m benchmarks.against_release TWITTER15 PHEME_EVENT POSTS [--only score worker]

The release comes out of git, and runs on the packages that are installed now.
"""

import argparse
import io
import resource
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np

from benchmarks import rig
from benchmarks.end_to_end import paced
from rumornet.corpora import read_corpus
from rumornet.corpora.posts import ORDINARY_SETS, read_lone_posts
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.local.sample import made_up_cascades
from tests import kafka_harness as harness

RELEASE = "68a6bc2"
_ORDINARY_POSTS = 800
_LATENCY_SECONDS = 20
_CALM_RATE = 1000
_WITHOUT_NEWER_OPTIONS = """
import sys
for option in {"--state-dir", "--stories-topic"}.intersection(sys.argv):
    del sys.argv[(at := sys.argv.index(option)) : at + 2]
from rumorwatch.cli import main
main()
"""


def released_program(folder):
    git = ["git", "archive", RELEASE, "stream", "model"]
    archive = subprocess.check_output(git, cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
    path = f"PYTHONPATH={folder / 'stream'}:{folder / 'model'}"
    return ("env", path, sys.executable, "-c", _WITHOUT_NEWER_OPTIONS)


def score_seconds(program, path):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*program, "score", path], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def score(programs, folder, inputs, turns):
    """Start-up is what the first cascade takes by itself."""
    rig.show("score", "posts", "CPU seconds: release", "now", "ratio")
    for name, cascades in inputs.items():
        paths = folder / "all.jsonl", folder / "first.jsonl"
        for path, part in zip(paths, (cascades, cascades[:1]), strict=True):
            path.write_bytes(b"\n".join(rig.records(part)))
        seconds = np.array(
            [
                [score_seconds(each, paths[0]) - score_seconds(each, paths[1]) for each in programs]
                for _ in range(turns)
            ]
        )
        medians = (f"{median:.1f}" for median in np.median(seconds, 0))
        rig.show(name, sum(map(len, cascades)), *medians, rig.spread(seconds[:, 0] / seconds[:, 1]))


def flood(program, broker, folder, values):
    """Seconds to start, posts a second, and peak MB."""
    topics, launched = rig.new_topics(), time.monotonic()
    with harness.worker(broker, topics, folder, "--quiet-after", "1800", program=program) as worker:
        worker.wait_until_ready()
        started = time.monotonic()
        rig.produce(broker, topics.raw, values)
        seconds = rig.until_idle(worker.process)[0] - started
        peak = rig.megabytes(worker.process)
        worker.process.kill()
    return started - launched, len(values) / seconds, peak


def worker(programs, broker, folder, values, turns):
    floods = np.array([[flood(p, broker, folder, values) for p in programs] for _ in range(turns)])
    figures, names = floods, ["seconds to start", "top posts/s", "peak MB"]
    for rate in (np.median(floods[:, 0, 1]) / 2, _CALM_RATE):
        first = values[: round(rate * _LATENCY_SECONDS)]
        timed = [[paced(broker, folder, first, rate, p) for p in programs] for _ in range(turns)]
        figures = np.concatenate([figures, timed], 2)
        names += [f"p{percentile} ms at {rate:,.0f} posts/s" for percentile in (50, 95, 99)]
    rig.show("worker", "release", "now", "now over release")
    for name, own in zip(names, figures.transpose(2, 0, 1), strict=True):
        medians = (f"{median:,.1f}" for median in np.median(own, 0))
        rig.show(name, *medians, rig.spread(own[:, 1] / own[:, 0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs=3)
    parser.add_argument("--only", nargs="+", choices=["score", "worker"])
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    twitter15, event, posts = arguments.sources
    only = arguments.only or ["score", "worker"]
    with rig.local_broker() as (broker, folder):
        programs = released_program(folder / "release"), RUMORWATCH
        (sample := folder / "sample.jsonl").write_bytes(b"\n".join(rig.records(made_up_cascades())))
        for program in programs:  # which warms the caches
            score_seconds(program, sample)
        if "score" in only:
            ordinary = read_lone_posts(posts, "test", ORDINARY_SETS)
            inputs = {
                "threads": [cascade.posts for cascade in read_corpus(event)[::3]],
                "ordinary posts": [c.posts for c in ordinary[:: len(ordinary) // _ORDINARY_POSTS]],
            }
            score(programs, folder, inputs, arguments.turns)
        if "worker" in only:
            values = rig.records([cascade.posts for cascade in read_corpus(twitter15)])
            worker(programs, broker, folder, values, arguments.turns)


if __name__ == "__main__":
    main()
