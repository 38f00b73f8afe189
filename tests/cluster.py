"""Workers' own shard sets on a broker in memory, with a seeded choice of who runs and who dies."""

import random
from collections import defaultdict
from contextlib import suppress
from hashlib import shake_128
from types import SimpleNamespace

import msgspec
import numpy as np

from rumornet.inference.judgement import Judgement
from rumornet.matching.vectors import WIDTH, packed
from rumorwatch.kafka.delivery import mail_records
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.arrival_clock import BEAT_S, TIMEKEEPER
from rumorwatch.pipeline.entrance import Entrance
from rumorwatch.pipeline.evidence import Evidence, Spread
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Beat, Checked, Encoded, EncodeRequest, Message, Scored
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.settings import Rules, Topics
from rumorwatch.storage import wire
from rumorwatch.storage.journal import Journal, StateRecord
from rumorwatch.storage.requests import load_request
from rumorwatch.stories.relation import Meaning
from rumorwatch.stories.story import Story
from rumorwatch.worker.shard_set import ShardSet
from tests.made_up import fixed_growth

QUICK = Rules(deadline=10, quiet_after=30, retention=200, small_retention=100)
CLASSES = ("non-rumor", "rumor")
TOPICS = Topics()
# So small that nodes keep leaving memory, and a sweep takes several steps.
TIGHT = SimpleNamespace(objects=20_000, unsaved_mail=4000)

_mail = msgspec.msgpack.Decoder(list[Message])


def unlike_any_other(text):
    return packed(np.frombuffer(shake_128(text.encode()).digest(WIDTH), np.int8))


def judge(request, concern=0.1, encode=unlike_any_other):
    """Stands in for the model. By default only two texts that are the same have like vectors."""
    if isinstance(request, EncodeRequest):
        return Encoded(request.serials, [encode(text).tobytes() for text in request.texts])
    look, view = request.look, request.view
    evidence = Evidence([], [], Spread(1, 1, 1))
    if view is None:
        reason = "source_deleted" if look.source_deleted else "source_missing"
        return Scored(look, Judgement("test", CLASSES, 0.5, reason=reason), evidence=evidence)
    judgement = Judgement("test", CLASSES, 0.5, {"non-rumor": 1 - concern, "rumor": concern})
    meaning = Meaning(view.source_text, encode(view.source_text).tobytes())
    return Scored(look, judgement, evidence=evidence, meaning=meaning)


def failing(request):
    return Scored(request.look, Judgement("test", CLASSES, 0.5, reason="model_error"))


def finish(coroutine):
    """Nothing in memory really waits."""
    with suppress(StopIteration):
        while True:
            coroutine.send(None)


class Crash(Exception):
    pass


class Log:
    """One partition."""

    def __init__(self):
        self.start, self.records = 0, []

    def append(self, value, timestamp, key=None):
        self.records.append(StateRecord(len(self.records), timestamp, key, value))
        return len(self.records) - 1

    def extent(self):
        return self.start, len(self.records)

    def read(self, start, end):
        assert start >= self.start
        return iter(self.records[start:end])

    def held(self):
        return b"".join(record.value or b"" for record in self.records[self.start :])


class Worker:
    """It owns one shard."""

    def __init__(self, cluster, index, store):
        shards = len(cluster.mail)
        settings = (TOPICS, shards, cluster.rules, cluster.forecast, cluster.memory)
        self.index, self.store = index, store
        self.shards = ShardSet(*settings, cluster.deliver, lambda: cluster.now_ms)
        journal = Journal(store, cluster.state[index], TOPICS.state, shards)
        finish(self.shards.open(index, self.shards.load(index, store), journal))

    @property
    def hosted(self):
        return self.shards.hosted.get(self.index)

    def read(self, log, count):
        start = self.hosted.next_offset
        for record in log.records[start : start + count]:
            finish(self.shards.handle(self.index, record.offset, record.value, record.timestamp))
        finish(self.shards.deliver())


class Cluster:
    def __init__(self, shards=3, rules=QUICK, growth=1000, seed=0, crash_rate=0.0, memory=TIGHT):
        self.random = random.Random(seed)
        self.rules, self.forecast, self.crash_rate = rules, fixed_growth(growth), crash_rate
        self.judge, self.encode, self.memory = judge, unlike_any_other, memory
        self.story_records = []
        self.now_ms = 1_800_000_000_000
        self.broker_error_ms = defaultdict(int)
        """By shard, what its partition's leader adds to the time."""
        self.mail, self.state = [Log() for _ in range(shards)], [Log() for _ in range(shards)]
        self.requests, self.alerts, self.messages = [], [], 0
        self.unanswered, self.scoring = [], True
        self.paused_workers = []
        self.restart()

    def restart(self):
        """With every disk lost."""
        self.workers = [Worker(self, index, MemoryStore()) for index in range(len(self.mail))]

    def post(self, mailbox):
        for record in mail_records(TOPICS.mail, mailbox.take()):
            self.append(record)

    def publish(self, posts, settle=True, age_s=0):
        for post in posts:
            mailbox = Mailbox(len(self.mail))
            Entrance(mailbox, b"key").admit(post, self.now_ms - round(age_s * 1000))
            self.post(mailbox)
        if settle:
            self.settle()

    def check(self, *checks):
        mailbox = Mailbox(len(self.mail))
        for check in checks:
            mailbox.send_to_relater(Checked(check))
        self.post(mailbox)
        self.settle()

    def beat(self, *workers_delays):
        """Each argument is one worker's delays, by input partition."""
        self.now_ms += round(BEAT_S * 1000)
        workers_delays = workers_delays or ({0: 0},)
        for delays in workers_delays:
            mailbox = Mailbox(len(self.mail))
            beat = Beat(delays, sum(map(len, workers_delays)), self.now_ms)
            mailbox.send_to_shard(TIMEKEEPER, beat)
            self.post(mailbox)

    def wait(self, seconds):
        for _ in range(round(seconds / BEAT_S)):
            self.beat()
            self.settle()

    def settle(self, paused=()):
        self.answer()
        while behind := [w for w in self.workers if self.unread(w) and w.index not in paused]:
            self.step(self.random.choice(behind))
            self.answer()

    def unread(self, worker):
        return len(self.mail[worker.index].records) - worker.hosted.next_offset

    def answer(self):
        mailbox = Mailbox(len(self.mail))
        while self.scoring and self.unanswered:
            request = self.unanswered.pop(0)
            if isinstance(request, EncodeRequest):
                mailbox.send_to_relater(judge(request, encode=self.encode))
            else:
                mailbox.send_to_relater(self.judge(request))
        self.post(mailbox)

    def step(self, worker):
        draw, index = self.random, worker.index
        old_disk = dict(worker.store.records) if self.happens() else None
        with suppress(Crash):
            worker.read(self.mail[index], draw.randint(1, 8))
            if draw.random() < 0.3:
                finish(worker.shards.save())
        if worker.hosted and self.happens(0.3):  # it is paused, and wakes up not knowing
            self.paused_workers.append(worker)
            self.workers[index] = Worker(self, index, MemoryStore())
        elif not worker.hosted or old_disk is not None:
            if old_disk is not None:
                worker.store.clear()
                worker.store.write(draw.choice([old_disk, {}]))
            self.workers[index] = Worker(self, index, worker.store)
        if self.paused_workers and draw.random() < 0.2:
            woken = self.paused_workers.pop()
            with suppress(Crash):
                woken.read(self.mail[woken.index], draw.randint(1, 8))
                finish(woken.shards.save())
        self.state[index].start = max(self.state[index].start, self.mark(index).base)

    def happens(self, weight=1):
        return self.crash_rate and self.random.random() < weight * self.crash_rate / 2

    async def deliver(self, records):
        """A crash leaves each partition with some of its first records."""
        if not self.happens():
            return [self.append(record) for record in records]
        cut = set()
        for record in records:
            place = (record.topic, record.partition)
            if place in cut or self.random.random() < 0.3:
                cut.add(place)
            else:
                self.append(record)
        raise Crash

    def append(self, record):
        assert len(record.value or b"") <= wire.MAX_RECORD_BYTES
        if record.topic == TOPICS.state:
            return self.state[record.partition].append(record.value, self.now_ms)
        if record.topic == TOPICS.mail:
            self.messages += len(wire.load(record.value, _mail, ""))
            stamp_ms = self.now_ms + self.broker_error_ms[record.partition]
            return self.mail[record.partition].append(record.value, stamp_ms)
        if record.topic == TOPICS.alerts:
            self.alerts.append(msgspec.json.decode(record.value, type=Alert))
        elif record.topic == TOPICS.stories:
            story = record.value and msgspec.json.decode(record.value, type=Story)
            self.story_records.append((record.key.decode(), story))
        else:
            self.unanswered.append(request := load_request(record.value, ""))
            if request.look:
                self.requests.append(request)
        return 0

    def mark(self, index):
        return self.workers[index].hosted.journal.mark

    def save(self):
        self.crash_rate, self.paused_workers = 0, []
        for index in range(len(self.mail)):
            while finish(self.workers[index].shards.save()) or not self.workers[index].hosted:
                self.workers[index] = Worker(self, index, self.workers[index].store)
                self.settle()

    def stored(self):
        """The bytes of the state topic and the disks, after each shard's next whole sweep."""
        self.save()
        self.settle()
        self.now_ms += round(min(TOPICS.erase_period, self.rules.retention) * 1000)
        for index, log in enumerate(self.state):
            end = len(log.records)
            while self.mark(index).base < end:
                self.now_ms += 1000
                finish(self.workers[index].shards.save())
            log.start = self.mark(index).base
        disks = (part for w in self.workers for pair in w.store.records.items() for part in pair)
        return b"".join([*(log.held() for log in self.state), *disks])

    def kinds_of_record(self):
        self.save()
        keys = (key for worker in self.workers for key in worker.store.records)
        return {key[:1].decode() for key in keys if key[:1].isalpha()}

    def states(self):
        return [worker.hosted.shard.state for worker in self.workers]

    def stories(self):
        """As the compacted topic has them."""
        return {key: story for key, story in dict(self.story_records).items() if story}

    def relater(self):
        return next(filter(None, (worker.hosted.shard.relater for worker in self.workers)))

    def history(self, cascade_id):
        return [(a.trigger, a.posts) for a in self.alerts if a.cascade_id == cascade_id]

    def sizes(self):
        return {key: cascade.size for key, cascade in self.cascades().items() if cascade.size}

    def cascades(self):
        cascades = {key: cascade for s in self.states() for key, cascade in s.cascades.items()}
        assert len(cascades) == sum(state.head.cascades for state in self.states())
        return cascades

    def latest(self, cascade_id):
        return max((a for a in self.alerts if a.cascade_id == cascade_id), key=lambda a: a.revision)
