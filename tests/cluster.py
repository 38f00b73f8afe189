"""Several shards and their mail in memory, with a seeded choice of who runs next."""

import random

import msgspec

from rumornet.inference.judgement import Judgement
from rumorwatch.pipeline.arrival_clock import BEAT_MS
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Arrive, Checked, InputRead, Message, Scored
from rumorwatch.pipeline.shard import Shard
from rumorwatch.settings import Rules
from rumorwatch.storage.journal import Journal
from tests.made_up import fixed_growth

QUICK = Rules(deadline=10, quiet_after=30, retention=200, small_retention=100)


CLASSES = ("non-rumor", "rumor")


def judge(request, concern=0.1):
    """Stands in for the model. A claim matches a source that has the same text."""
    look, view = request.look, request.view
    if view is None:
        reason = "source_deleted" if look.source_deleted else "source_missing"
        return Scored(look, Judgement("test", CLASSES, 0.5, reason=reason), request.direct)
    matches = (claim.finding for claim in request.claims if claim.text == view.source_text)
    judgement = Judgement("test", CLASSES, 0.5, {"non-rumor": 1 - concern, "rumor": concern})
    return Scored(look, judgement, request.direct or next(matches, None))


class Cluster:
    def __init__(self, shards=3, rules=QUICK, growth=1000, seed=0, crash_rate=0.0):
        self.random = random.Random(seed)
        self.rules, self.forecast, self.crash_rate = rules, fixed_growth(growth), crash_rate
        self.judge = judge
        self.now_ms = 1_000_000
        self.mail = [[] for _ in range(shards)]
        self.tables = [{} for _ in range(shards)]
        self.running = [self.restore(index) for index in range(shards)]
        self.requests, self.alerts, self.messages = [], [], 0

    def restore(self, index):
        journal = Journal(self.tables[index], "state", len(self.mail))
        return Shard(journal.restore(), self.rules, self.forecast, index, len(self.mail)), journal

    def post(self, mail):
        for log, messages in zip(self.mail, mail, strict=True):
            if messages:
                self.messages += len(messages)
                log.append((msgspec.msgpack.encode(messages), self.now_ms))

    def publish(self, posts, settle=True):
        for post in posts:
            mailbox = Mailbox(len(self.mail))
            mailbox.send(post.id, Arrive(post, self.now_ms))
            self.post(mailbox.take())
        if settle:
            self.settle()

    def beat(self):
        self.now_ms += BEAT_MS
        self.post([[InputRead([0], 1)]] * len(self.mail))

    def wait(self, seconds):
        for _ in range(round(seconds * 1000 / BEAT_MS)):
            self.beat()
            self.settle()

    def settle(self, paused=()):
        while behind := [
            index
            for index, (_, journal) in enumerate(self.running)
            if journal.next_offset < len(self.mail[index]) and index not in paused
        ]:
            self.step(self.random.choice(behind))

    def step(self, index):
        shard, journal = self.running[index]
        start = journal.next_offset
        packs = self.mail[index][start : start + self.random.randint(1, 8)]
        for pack, sent_ms in packs:
            shard.handle(msgspec.msgpack.decode(pack, type=list[Message]), sent_ms, self.now_ms)
        outputs, step = shard.take_outputs(), journal.record(shard.state, start + len(packs))
        table = self.tables[index]
        stages = [
            lambda: self.deliver(outputs),
            lambda: table.update(step.pages),
            lambda: table.update(step.commit),
            lambda: [table.pop(key) for key in step.obsolete],
        ]
        crashes = self.random.random() < self.crash_rate
        for stage in stages[: self.random.randint(0, 4)] if crashes else stages:
            stage()
        if crashes:
            self.running[index] = self.restore(index)

    def deliver(self, outputs):
        self.post(outputs.mail)
        self.alerts += outputs.alerts
        self.requests += outputs.requests
        results = Mailbox(len(self.mail))
        for request in outputs.requests:
            results.send(request.look.cascade_id, self.judge(request))
        self.post(results.take())

    def history(self, cascade_id):
        return [(a.trigger, a.posts) for a in self.alerts if a.cascade_id == cascade_id]

    def sizes(self):
        return {key: cascade.size for key, cascade in self.cascades().items() if cascade.size}

    def cascades(self):
        return {k: c for shard, _ in self.running for k, c in shard.state.cascades.items()}

    def latest(self, cascade_id):
        return max((a for a in self.alerts if a.cascade_id == cascade_id), key=lambda a: a.revision)

    def check(self, *checks):
        self.post([[Checked(check) for check in checks]] * len(self.mail))
        self.settle()
