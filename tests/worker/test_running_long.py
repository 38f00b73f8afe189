"""What a worker needs to be left alone: rules that agree, a clock that moves, and true lags."""

import asyncio
import sys
import time
from collections import Counter
from contextlib import suppress

from aiokafka import AIOKafkaProducer
from kafka import KafkaProducer

from rumorwatch.clocks import now_ms
from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.kafka.clients import read_to_end
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.local.broker import running_broker
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.pipeline.messages import Tick
from rumorwatch.pipeline.relate.dossiers import Dossiers
from rumorwatch.settings import Broker
from rumorwatch.storage import wire
from rumorwatch.storage.requests import load_look
from tests.kafka_harness import (
    admin_client,
    events,
    eventually,
    metric,
    send,
    worker,
)
from tests.made_up import source, star
from tests.storage.test_format_1 import STATE
from tests.worker.wrong_clock import WrongClock

DAY_MS = 24 * 3600 * 1000
DYING_AT_A_PAUSE = """
import asyncio, os
from faust.transport.consumer import Consumer
from rumorwatch.cli import main
from rumorwatch.worker.shard_set import ShardSet

async def handle(shards, partition, offset, *rest, real=ShardSet.handle):
    if offset == 1000:
        await asyncio.sleep(0.5)  # as behind a slow save, so that Faust's buffer fills
    await real(shards, partition, offset, *rest)

assert Consumer.on_buffer_full
ShardSet.handle, Consumer.on_buffer_full = handle, lambda *_: os._exit(1)
main()
"""
HANGING_AS_IT_STOPS = """
import time
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from rumorwatch.cli import main

async def hang(_):
    time.sleep(3600)

AIOKafkaConsumerThread.on_thread_stop = hang
main()
"""


def graph_worker(broker, topics, folder, *options):
    return worker(broker, topics, folder, "--role", "graph", "--session-timeout", "6", *options)


def looks(broker, topics):
    records = read_to_end(broker, topics.requests)
    return [load_look(record.value, "") for record in records if record.value]


def test_other_rules_are_refused_until_every_worker_has_stopped(broker, topics, tmp_path):
    with graph_worker(broker, topics, tmp_path) as running:
        send(broker, topics, events([[source(), *star("s", 2)]]))
        running.wait_until_ready()
        with graph_worker(broker, topics, tmp_path, "--min-posts", "3") as other:
            assert other.process.wait(60) == 1
        refusal = other.log_path.read_text().splitlines()[-1]
        assert "run with --min-posts=5, and this one has --min-posts=3" in refusal
        assert metric(running, "rumorwatch_posts_total") == 3
    with graph_worker(broker, topics, tmp_path, "--min-posts", "3") as running:
        eventually(lambda: "final" in [look.trigger for look in looks(broker, topics)], running)


def test_a_backlog_of_weeks_gets_its_finals_and_keeps_only_the_last_week(broker, topics, tmp_path):
    with admin_client(broker) as admin:
        settings = {"num_partitions": 2, "configs": {"retention.ms": "-1"}}
        admin.create_topics({topics.raw: settings}, wait_for_metadata=True)
    with kafka_client(KafkaProducer, broker) as producer:
        for days in range(20, 0, -1):
            stamp_ms = now_ms() - days * DAY_MS + DAY_MS // 2
            values = events([[source(f"s{days}"), *star(f"s{days}", 5), source(f"lone{days}")]])
            for number, value in enumerate(values):
                producer.send(topics.raw, value, partition=number % 2, timestamp_ms=stamp_ms)
        producer.flush()
    with graph_worker(broker, topics, tmp_path, "--quiet-after", "1800") as running:
        running.wait_until_ready()
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 140, running)
        eventually(lambda: metric(running, "rumorwatch_live_cascades") == 7, running)
        eventually(lambda: metric(running, "rumorwatch_clock_delay_seconds") < 3, running)
    finals = Counter(look.posts for look in looks(broker, topics) if look.trigger == "final")
    assert finals == {6: 20}


def test_an_open_transaction_shows_as_lag_and_a_stuck_clock_as_ill_health(broker, topics, tmp_path):
    async def publish_and_look():
        options = {"bootstrap_servers": broker.servers, "transactional_id": topics.app_id}
        async with AIOKafkaProducer(**options) as producer, producer.transaction():
            for value in events([star("s", 50)]):
                await producer.send(topics.raw, value)
            await producer.flush()
            eventually(lambda: metric(running, "rumorwatch_lag_posts", topic=topics.raw) == 50)
            eventually(lambda: metric(running, "rumorwatch_clock_delay_seconds") > 2)
            assert running.get("/healthz")[0] == 200

    with graph_worker(broker, topics, tmp_path, "--stall-after", "4") as running:
        running.wait_until_ready()
        asyncio.run(publish_and_look())
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 50, running)
        # A time that no later tick will pass.
        with kafka_client(KafkaProducer, broker) as producer:
            for shard in range(topics.partitions):
                stuck = wire.dump([Tick(0, 0, 0, 1e12, 0, None)])
                producer.send(topics.mail, stuck, partition=shard).get(30)
        eventually(lambda: running.get("/healthz")[1].startswith("stalled: the arrival clock"))


def test_many_small_records_of_mail_make_intake_wait_and_pause_no_shard(broker, topics, tmp_path):
    async def send_at_once(count):
        async with AIOKafkaProducer(
            bootstrap_servers=broker.servers, max_batch_size=2**19
        ) as sender:
            batch = sender.create_batch()
            for _ in range(count):
                assert batch.append(key=None, value=wire.dump([]), timestamp=None)
            await sender.send_batch(batch, topics.mail, partition=2)

    def handled():
        return metric(running, "rumorwatch_stage_seconds_count", stage="grow")

    program = (sys.executable, "-c", DYING_AT_A_PAUSE)
    with worker(broker, topics, tmp_path, "--role", "graph", program=program) as running:
        running.wait_until_ready()
        send(broker, topics, events([[source()]]))
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 1, running)
        time.sleep(1)  # for the wait that ended with the shards' recovery to be counted
        before = metric(running, "rumorwatch_intake_wait_seconds_total")
        asyncio.run(send_at_once(8000))
        eventually(lambda: handled() >= 8000, running)
        assert metric(running, "rumorwatch_intake_wait_seconds_total") > before


def test_a_worker_stops_even_if_fausts_thread_does_not(broker, topics, tmp_path):
    program = (sys.executable, "-c", HANGING_AS_IT_STOPS)
    with worker(broker, topics, tmp_path, "--role", "graph", program=program) as running:
        running.wait_until_ready()
        running.process.terminate()
        assert running.process.wait(20) == 0
    assert "Stopping takes too long" in running.log_path.read_text()


def test_timers_go_on_after_the_brokers_clock_was_an_hour_fast(faketime, topics, tmp_path):
    def finals():
        return {look.cascade_id for look in looks(broker, topics) if look.trigger == "final"}

    clock, port = WrongClock(tmp_path), free_port()
    broker = Broker(f"{LOOPBACK}:{port}")
    with (
        running_broker(port, tmp_path / "kafka", launcher=clock.launcher) as kafka,
        graph_worker(broker, topics, tmp_path) as running,
    ):
        running.wait_until_ready()
        for name, error_s in (("fast", 3600), ("corrected", 0)):
            clock.set(error_s)
            (receipt, *_) = send(broker, topics, events([[source(name), *star(name, 5)]]))
            assert abs(receipt.timestamp - now_ms() - 1000 * error_s) < 30_000
        eventually(lambda: finals() == {"fast", "corrected"}, running, seconds=30)
        running.process.kill()
        kafka.kill()


def test_topics_as_release_1_made_them_are_taken_over_whole(broker, topics, tmp_path):
    def has_settled():
        with suppress(BrokerUnreachableError):  # the worker may trim the topic meanwhile
            state = saved_state(broker, topics, 0, 1)
            return state.cascades.keys() == {"s"} and Dossiers(state.shelves).of_cascade("s")

    one = {"num_partitions": 1}
    with admin_client(broker) as admin:
        compacted = one | {"configs": {"cleanup.policy": "compact"}}
        admin.create_topics({topics.state: compacted, topics.mail: one}, wait_for_metadata=True)
    with kafka_client(KafkaProducer, broker) as producer:
        for key, page in STATE.items():
            producer.send(topics.state, bytes.fromhex(page), bytes.fromhex("00000000" + key))
        for _ in range(2000):  # mail that the state has read, and some more
            producer.send(topics.mail, b"\x01\x91\x93\x06\x91\x00\x01")
        producer.flush()
    send(broker, topics, [b'{"cascade_id": "s", "label": "false"}'], topics.feedback)
    with graph_worker(broker, topics, tmp_path, "--erase-within", "8") as running:
        send(broker, topics, [b'{"id": "y", "parent_id": "s-5"}'])
        eventually(lambda: {r.value[0] for r in read_to_end(broker, topics.state)} == {3}, running)
        eventually(lambda: metric(running, "rumorwatch_posts_total") >= 1, running)
        eventually(has_settled, running)
    state = saved_state(broker, topics, 0, 1)
    assert {key: cascade.size for key, cascade in state.cascades.items()} == {"s": 9}
    assert Dossiers(state.shelves).of_cascade("s").label == "false"
