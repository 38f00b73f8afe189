"""Seeded faults on Apache Kafka while real cascades flow, checked post by post against `score`.

Workers that end are started again, as a supervisor would. Sweeps, purges and trimming run every
half minute. There are three brokers, and every topic is on all of them.
"""

import fcntl
import json
import random
import shutil
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress

from kafka.admin import ConfigResource, ConfigResourceType

from rumorwatch.kafka.clients import follow, read_to_end
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.settings import Topics
from rumorwatch.storage.requests import load_look
from tests import kafka_harness as harness
from tests.worker.mortal_worker import POINTS
from tests.worker.three_brokers import NODES, ThreeBrokers

SESSION_S = 3
OPTIONS = ("--session-timeout", str(SESSION_S), "--erase-within", "120")
# A scorer takes several times as long to start as a graph worker, so it gets fewer of the faults.
WEIGHTS = {
    **{("kill", "graph"): 6, ("kill", "score"): 1, ("stop", "graph"): 3, ("stop", "score"): 0.5},
    **{("kill_at", "graph", point): 1 for point in POINTS},
    **{("kill_at", "score", point): 0.25 for point in POINTS[-2:]},
    **{("pause", "graph"): 3, ("pause", "score"): 1, ("scale", "graph"): 4, ("scale", "score"): 1},
    **{("refuse", name): 0.5 for name in ("alerts", "state", "mail")},
    **{("kill_broker",): 0.7, ("stop_broker",): 0.5, ("lose_disk", "graph"): 3},
    # No longer: after a step, Kafka's own replication can stand still for as long as the step.
    **{("step_clock", error_s): 0.6 for error_s in (20, -20)},
}


class Rig:
    def __init__(self, stack, folder, seed):
        self.stack, self.folder, self.draw = stack, folder, random.Random(seed)
        self.kafka, self.topics = ThreeBrokers(stack, folder), Topics()
        self.broker = self.kafka.broker
        self.workers = {"graph": [], "score": []}
        self.wanted = {"graph": 1, "score": 1}
        self.exits = Counter()
        self.supervise()  # so the broker is absent at their start
        self.kafka.start(*NODES)

    def supervise(self):
        program = (sys.executable, "-m", "tests.worker.mortal_worker", str(self.folder))
        for role, workers in self.workers.items():
            for ended in [each for each in workers if each.process.poll() is not None]:
                workers.remove(ended)
                if ended.process.returncode == 1:
                    log = ended.log_path.read_text().splitlines()
                    errors = [line for line in log if line.startswith("Error: ")]
                    self.exits[(errors or log)[-1][:90]] += 1
            while len(workers) < self.wanted[role]:
                options = (self.broker, self.topics, self.folder, "--role", role, *OPTIONS)
                workers.append(self.stack.enter_context(harness.worker(*options, program=program)))
                self.stack.callback(workers[-1].process.kill)

    def ready(self, role):
        """A worker of the role that is at work."""
        deadline = time.monotonic() + harness.TIMEOUT_S
        while time.monotonic() < deadline:
            self.supervise()
            for each in self.draw.sample(self.workers[role], len(self.workers[role])):
                with suppress(OSError):
                    if each.get("/readyz")[0] == 200:
                        return each
            time.sleep(0.1)
        raise AssertionError(f"no {role} worker became ready")

    def kill(self, victim):
        victim.process.kill()
        victim.process.wait()

    def lose_disk(self, victim):
        self.kill(victim)
        for lock in self.folder.glob("state/*/*.lock"):
            with lock.open() as file, suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(lock.with_suffix(""))

    def arm(self, victim, point):
        (self.folder / f"{victim.process.pid}.point").write_text(point)
        victim.process.send_signal(signal.SIGUSR1)

    def kill_at(self, victim):
        victim.process.wait(60)

    def stop(self, victim):
        victim.process.terminate()
        assert victim.process.wait(10) == 0, victim.log_path.read_text()

    def pause(self, victim):
        victim.process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_S + 2)
        victim.process.send_signal(signal.SIGCONT)

    def scale(self, victim):
        role = next(role for role, workers in self.workers.items() if victim in workers)
        self.wanted[role] = 4 - self.wanted[role]
        for surplus in self.workers[role][self.wanted[role] :]:
            surplus.process.terminate()

    def refuse(self, name):
        """Make the broker fail every produce to one of our topics for a while."""
        for limit, seconds in (("10", 1.5), ("1048588", 0)):
            with harness.admin_client(self.broker) as admin:
                topic, setting = getattr(self.topics, name), {"max.message.bytes": limit}
                admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, setting)])
            time.sleep(seconds)

    def kill_broker(self, how="kill"):
        """One that leads some of the state. It comes back once others have taken over."""
        node = self.draw.choice(self.kafka.leaders(self.topics.state))
        getattr(self.kafka.processes[node], how)()
        self.kafka.processes[node].wait()
        harness.eventually(lambda: self.kafka.have_taken_over(self.topics.state, node))
        self.kafka.start(node)
        harness.eventually(self.kafka.all_in_step)

    def stop_broker(self):
        self.kill_broker("terminate")

    def step_clock(self, _):
        time.sleep(3)
        self.kafka.clock.set(0)


@contextmanager
def requested_looks(broker, topics):
    """By cascade and revision. They are read as they come, since the topic is trimmed."""
    looks, done = {}, threading.Event()

    def collect():
        with follow(broker, topics, topics.requests, from_start=True) as feed:
            while not done.is_set():
                found = (load_look(record, topics.requests) for record in next(feed) if record)
                looks.update({(look.cascade_id, look.revision): look for look in found if look})

    (thread := threading.Thread(target=collect)).start()
    try:
        yield looks
    finally:
        done.set()
        thread.join()


def stories_agree(broker, topics, expected):
    """Whether the latest story records hold each cascade once, with the size of its last final."""
    alerts = [json.loads(record.value) for record in read_to_end(broker, topics.alerts)]
    sizes = defaultdict(list)
    for final in harness.last_finals(alerts).values():
        if final["story_id"] and final["cascade_id"] in expected:
            sizes[final["story_id"]].append(final["posts"])
    records = [json.loads(r.value) for r in read_to_end(broker, topics.stories) if r.value]
    latest = {story["story_id"]: story for story in sorted(records, key=lambda s: s["revision"])}
    told = {key: (story["cascades"], story["posts"]) for key, story in latest.items()}
    return sizes and all(told.get(key) == (len(own), sum(own)) for key, own in sizes.items())


def disordered(values, draw):
    """Locally shuffled, with repeats and some bad records."""
    values = [*values, *draw.sample(values, len(values) // 20)]
    places = {value: index for index, value in reversed(list(enumerate(values)))}
    values.sort(key=lambda value: places[value] + draw.gauss(0, len(values) / 20))
    for _ in range(20):
        values.insert(draw.randrange(len(values)), b'{"id": "cut')
    return values


def run(values, plan, judge, folder, seed):
    """Raises if anything was lost. Returns counts of what happened."""
    values = disordered(values, random.Random(seed))
    expected, post_ids = harness.without_kafka(values, judge)
    with ExitStack() as stack:
        rig = Rig(stack, folder, seed)
        broker, topics, bad = rig.broker, rig.topics, set()
        rig.ready("graph")
        looks = stack.enter_context(requested_looks(broker, topics))
        for number, (name, *arguments) in enumerate(plan):
            role = arguments[0] if arguments and arguments[0] in rig.workers else None
            victim = rig.ready(role or "graph")
            part = values[
                len(values) * number // len(plan) : len(values) * (number + 1) // len(plan)
            ]
            print(f"{number + 1}: {name}", *arguments, file=sys.stderr, flush=True)
            if name == "kill_at":
                rig.arm(victim, arguments[1])
            elif name == "step_clock":
                rig.kafka.clock.set(*arguments)
            for value, receipt in zip(part, harness.send(broker, topics, part), strict=True):
                if value.endswith(b"cut"):
                    bad.add((receipt.partition, receipt.offset))
            time.sleep(rig.draw.choice([0, 0, 0.02, 0.3]))
            getattr(rig, name)(*([victim] if role else arguments))
        with harness.subscription(broker, topics, topics.alerts) as read_until:
            finished = harness.has_finals(expected)
            alerts = read_until(lambda alerts: rig.supervise() or finished(alerts))
        harness.assert_same_finals(alerts, expected)
        revisions = defaultdict(set)
        for alert in alerts:
            revisions[alert["cascade_id"]].add(alert["revision"])
        skipped = [
            looks[key, revision]
            for key, sent in revisions.items()
            for revision in set(range(1, max(sent))) - sent
        ]
        assert all(look.trigger in ("checkpoint", "growth") and not look.first for look in skipped)
        harness.eventually(lambda: rig.supervise() or stories_agree(broker, topics, expected))
        for running in rig.workers["graph"]:  # which saves their state
            running.process.terminate()
            running.process.wait(10)
        rejects = [json.loads(record.value) for record in read_to_end(broker, topics.rejected)]
        assert {(reject["partition"], reject["offset"]) for reject in rejects} == bad
        states = [
            saved_state(broker, topics, n, topics.partitions) for n in range(topics.partitions)
        ]
        held = {key: set(c.posts) for state in states for key, c in state.cascades.items()}
        assert held == post_ids
        assert all(cause.startswith("Error: Kafka failed") for cause in rig.exits), rig.exits
        assert not any("IllegalState" in cause for cause in rig.exits), "a rebalance ended a worker"
    return {
        "faults": Counter(fault[0] for fault in plan),
        "posts": sum(map(len, held.values())),
        "cascades": len(expected),
        "alerts": len({alert["alert_id"] for alert in alerts}),
        "skipped checkpoints": len(skipped),
        "repeated alerts": len(alerts) - len({alert["alert_id"] for alert in alerts}),
        "exits with an error": rig.exits,
    }
