"""Matching, stories, the queue and training, through each interface. Use a quiet machine.

    python -m benchmarks.interfaces POSTS [--only commands python worker] [--sizes small large]

The posts are real and lone, a tenth of them rumors, and each is scored. The checks are Snopes'.
"""

import argparse
import csv
import json
import random
import time
from pathlib import Path
from typing import NamedTuple

import rumorwatch
from benchmarks import rig
from rumornet.corpora.posts import ORDINARY_SETS, read_lone_posts, read_set
from tests import kafka_harness as harness
from tests.made_up import run

SIZES = {"small": (300, 100), "large": (3000, 10_000)}
"""Posts and checks."""
_ONE_BY_ONE = 50
_EVERY_POST = ("--min-posts", "1")


class Input(NamedTuple):
    events: list[dict]
    labels: list[str]
    checks: list[dict]


def input_of(folder, posts, checks):
    draw = random.Random(0)
    cascades = draw.sample(read_lone_posts(folder, "test", ORDINARY_SETS), posts - posts // 10)
    cascades += draw.sample(read_lone_posts(folder, "test", ["noted"]), posts // 10)
    draw.shuffle(cascades)
    claims = draw.sample(read_set(folder, "snopes_claims"), checks)
    return Input(
        [
            {"id": f"p{n}", "text": each.source.text, "created_at": 1_700_000_000 + n}
            for n, each in enumerate(cascades)
        ],
        ["non-rumor" if each.label == "non-rumor" else "rumor" for each in cascades],
        [{"text": claim.text, "label": "false"} for claim in claims],
    )


def timed(name, function, *arguments):
    started = time.monotonic()
    result = function(*arguments)
    rig.show(name, f"{time.monotonic() - started:.2f} s")
    return result


def command(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr


def json_lines(records):
    return [json.dumps(record).encode() for record in records]


def commands(broker, folder, given):
    events, checks, sheet = (folder / name for name in ("events.jsonl", "checks.jsonl", "s.csv"))
    events.write_bytes(b"\n".join(json_lines(given.events)))
    checks.write_bytes(b"\n".join(json_lines(given.checks)))
    with sheet.open("w", newline="") as file:
        texts = (event["text"] for event in given.events)
        csv.writer(file).writerows([("text", "label"), *zip(texts, given.labels, strict=True)])
    timed("score", command, "score", events, *_EVERY_POST)
    timed("score --feedback", command, "score", events, *_EVERY_POST, "--feedback", checks)
    timed("queue FILE", command, "queue", events, *_EVERY_POST)
    timed("train", command, "train", sheet, "--out", folder / "model", "--cache-dir", folder / "c")


def python(broker, folder, given):
    detector = timed("Detector()", lambda: rumorwatch.Detector(min_posts=1))
    most, last = given.events[:-_ONE_BY_ONE], given.events[-_ONE_BY_ONE:]
    timed("add and finish", lambda: detector.add(most) + detector.finish())
    timed("check", detector.check, given.checks)
    timed(
        f"add and finish, {_ONE_BY_ONE} more posts one by one",
        lambda: [detector.add(event) + detector.finish() for event in last],
    )
    (row, *_) = timed("queue", detector.queue)
    timed("check, one review", detector.check, {"story_id": row["story_id"], "label": "false"})
    timed("explain", detector.explain, row["story_id"])


def worker(broker, folder, given):
    topics = rig.new_topics()
    reach = ("--broker", broker.servers)
    with (
        harness.worker(broker, topics, folder, *_EVERY_POST) as running,
        harness.subscription(broker, topics, topics.alerts) as read_until,
    ):
        running.wait_until_ready()
        for name, topic, records in (
            ("posts", topics.raw, given.events),
            ("checks", topics.feedback, given.checks),
        ):
            started = time.monotonic()
            harness.send(broker, topics, json_lines(records), topic)
            ended = rig.until_idle(running.process, quiet_s=5)[0]
            rig.show(f"worker, {name}", f"{ended - started:.2f} s")
        timed("queue", command, "queue", *reach, "--app-id", topics.app_id)

        def is_reviewed(alerts):
            return any(a["cascade_id"] == "p0" and a["basis"] == "fact_check" for a in alerts[-50:])

        def review():
            named = ("--alerts-topic", topics.alerts, "--feedback-topic", topics.feedback)
            command("review", "p0", "false", *reach, *named)
            read_until(is_reviewed, running)

        read_until(lambda alerts: len({a["cascade_id"] for a in alerts}) == len(given.events))
        timed("review, until its alert", review)
        running.process.kill()


def main():
    parts = {part.__name__: part for part in (commands, python, worker)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    for size in arguments.sizes:
        rig.show("posts and checks", *SIZES[size])
        given = input_of(arguments.posts, *SIZES[size])
        with rig.local_broker() as place:
            for name in arguments.only:
                parts[name](*place, given)


if __name__ == "__main__":
    main()
