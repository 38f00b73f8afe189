"""Avro through a mock schema registry, alone and with the worker on Apache Kafka."""

import asyncio
import json
import os
import socket
import ssl
import time

import pytest
import trustme
from aiokafka import ConsumerRecord
from click.testing import CliRunner

from rumorwatch.cli import main
from rumorwatch.formats import decode
from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.framing import Unframer
from rumorwatch.kafka.registry import RegistryError
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.settings import Registry
from rumorwatch.worker.json_records import JsonRecords
from tests.kafka.mock_registry import CHECK, EVENT, encoded, framed, mock_registry, record_of
from tests.kafka_harness import eventually, metric, send, subscription, worker
from tests.made_up import json_lines, run

PASSWORD = "made-up-secret"


@pytest.fixture
def registry():
    with mock_registry() as running:
        yield running


def read(unframer, value):
    return json.loads(unframer.as_json(value, None)[0])


def test_a_schema_is_fetched_once_and_json_needs_none(registry):
    event, unframer = registry.writer(EVENT), Unframer(Registry(registry.url + "/"))
    assert [read(unframer, event({"id": key}))["id"] for key in "ab"] == ["a", "b"]
    assert read(unframer, b'{"id": 1}') == {"id": 1}
    assert registry.asked == ["/schemas/ids/1"]
    as_json = registry.register({}, schemaType="JSON")
    assert read(unframer, framed(as_json, b'{"id": 2}')) == {"id": 2}


def test_references_are_followed_each_once(registry):
    user = record_of("made.up.User", id="long")
    post = record_of("made.up.Post", id="string", user="made.up.User")
    to_user, to_post = ({"name": "", "subject": name, "version": 2} for name in ("a/user", "post"))
    registry.answers["/subjects/a%2Fuser/versions/2"] = {"schema": json.dumps(user)}
    registry.answers["/subjects/post/versions/2"] = {
        "schema": json.dumps(post),
        "references": [to_user],
    }
    either = registry.register(["made.up.User", "made.up.Post"], references=[to_post, to_user])
    value = framed(either, b"\x02" + encoded("string", "1") + encoded("long", 5))
    assert read(Unframer(Registry(registry.url)), value) == {"id": "1", "user": {"id": 5}}
    assert len(registry.asked) == 3


def test_connects_delete_is_read_from_an_avro_key(registry):
    key = registry.writer(record_of("Key", StatusId="long"))({"StatusId": 12})
    value, key = Unframer(Registry(registry.url)).as_json(None, key)
    assert [post.kind for post in decode(value, 0, key)] == ["delete"]


def test_what_cannot_be_read_is_rejected_by_name(registry):
    protobuf, unframer = (
        registry.register("", schemaType="PROTOBUF"),
        Unframer(Registry(registry.url)),
    )
    orphan = registry.register("Gone", references=[{"subject": "gone", "version": 1}])
    for value, reason, detail in [
        (framed(99, b""), "unknown_schema", "schema 99"),
        (framed(2**32 - 1, b""), "unknown_schema", "schema -1"),
        (framed(orphan, b""), "unknown_schema", "the subject 'gone'"),
        (framed(protobuf, b""), "binary_framing", "PROTOBUF"),
        (b"\0\0", "invalid_avro", "ends within"),
    ] * 2:
        with pytest.raises(Rejected, match=detail) as caught:
            read(unframer, value)
        assert caught.value.reason == reason
    assert registry.asked.count("/schemas/ids/99") == 1
    registry.answers["/schemas/ids/99"] = {"schema": '"null"'}
    unframer.forget_refusals()
    assert read(unframer, framed(99, b"")) is None


@pytest.mark.parametrize(
    "fault",
    [
        *("hang up", (500, {"error_code": 50001}), (429, ""), (403, {"error_code": 40301})),
        *((404, {"error_code": 404}), (404, "<html>"), (200, "<html>"), (302, "")),
    ],
)
def test_only_the_registrys_own_word_rejects_a_record(registry, fault):
    value, unframer = registry.writer(EVENT)({"id": "1"}), Unframer(Registry(registry.url))
    registry.fault = fault
    with pytest.raises(RegistryError, match=registry.url):
        read(unframer, value)
    registry.fault = None
    assert read(unframer, value)["id"] == "1"
    assert registry.asked == ["/schemas/ids/1"] * 2


def test_a_registry_that_is_absent_or_silent_rejects_nothing(monkeypatch):
    monkeypatch.setattr("rumorwatch.kafka.registry._TIMEOUT_S", 0.1)
    with socket.create_server((LOOPBACK, 0)) as silent:
        unframer = Unframer(Registry(f"http://{LOOPBACK}:{silent.getsockname()[1]}"))
        with pytest.raises(RegistryError, match="timed out"):
            read(unframer, framed(1, b""))
    with pytest.raises(RegistryError, match="refused"):
        read(unframer, framed(1, b""))


def test_tls_is_checked_and_a_password_can_be_mended_in_place(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(LOOPBACK).configure_cert(tls)
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    (password := tmp_path / "password").write_text("stale\n")
    with mock_registry(tls) as registry:
        registry.login, value = f"ann:{PASSWORD}", registry.writer(EVENT)({"id": "1"})
        with pytest.raises(RegistryError, match="CERTIFICATE_VERIFY_FAILED"):
            read(Unframer(Registry(registry.url, "ann", password)), value)
        unframer = Unframer(Registry(registry.url, "ann", password, ca_file))
        with pytest.raises(RegistryError, match=r"\(HTTP 401\); check the login$"):
            read(unframer, value)
        password.write_text(f"{PASSWORD}\n")
        assert read(unframer, value)["id"] == "1"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([f"http://ann:{PASSWORD}@{LOOPBACK}"], "must not hold a login"),
        ([f"{LOOPBACK}:8081"], "must be one URL"),
        ([f"http://{LOOPBACK}:port"], "must be one URL"),
        ([f"http://{LOOPBACK}", "--schema-registry-username", "ann"], "and a password"),
        ([f"http://{LOOPBACK}", "--schema-registry-ca-file", __file__], "needs an https"),
    ],
)
def test_a_bad_setting_is_named_before_anything_connects(options, message):
    command = ["export", "events", "--broker", f"{LOOPBACK}:{free_port()}", "--schema-registry"]
    result = CliRunner().invoke(main, [*command, *options])
    assert result.exit_code and message in result.output and PASSWORD not in result.output


def test_a_slow_registry_leaves_the_loop_free_and_a_large_fetch_comes_in_slices(registry):
    event, answer = registry.writer(EVENT), registry.answer
    registry.answer = lambda *request: time.sleep(1) or answer(*request)
    values = [event({"id": str(n), "text": "x" * 600_000}) for n in range(6)]
    records = [
        ConsumerRecord("t", 0, n, 0, 0, None, v, None, 0, 0, ()) for n, v in enumerate(values)
    ]

    async def offsets():
        reader = JsonRecords(Registry(registry.url), "t", lambda: None)
        return [[r.offset for r in done] async for done, _ in reader.slices(records)]

    async def count_turns():
        task, turns = asyncio.create_task(offsets()), 0
        while not task.done():
            turns += await asyncio.sleep(0.01, 1)
        return task.result(), turns

    slices, turns = asyncio.run(count_turns())
    assert turns > 20 and max(map(len, slices)) <= 2
    assert [offset for part in slices for offset in part] == list(range(6))


def test_the_worker_and_export_read_avro_and_an_outage_loses_nothing(
    broker, topics, tmp_path, registry
):
    event, check = registry.writer(EVENT), registry.writer(CHECK)
    registry.login, registry.fault = f"ann:{PASSWORD}", "hang up"
    (password := tmp_path / "password").write_text(PASSWORD)
    options = ["--schema-registry", registry.url, "--schema-registry-username", "ann"]
    values = [event({"id": "1", "text": "The Marrowby ferry has sunk"})]
    values += [event({"id": f"1{n}", "parent_id": "1"}) for n in range(20)]
    values += [b'{"id": "2", "parent_id": "1"}', framed(99, b""), values[0][:-3]]
    send(broker, topics, values)
    send(broker, topics, [check({"cascade_id": "1", "label": "false"})], topics.feedback)
    graph = [*options, "--schema-registry-password-file", str(password), "--role", "graph"]

    def waits(running):
        log = running.log_path.read_text()
        return all(f"Waiting to read {name}:" in log for name in (topics.raw, topics.feedback))

    with worker(broker, topics, tmp_path, *graph) as stopped:
        eventually(lambda: waits(stopped), stopped)
    assert stopped.process.returncode == 0
    export = ["--broker", broker.servers, "--raw-topic", topics.raw]
    export += ["--feedback-topic", topics.feedback]
    env = os.environ | {"RUMORWATCH_SCHEMA_REGISTRY_PASSWORD": PASSWORD}
    failed = run("export", "events", *export, *options, env=env)
    assert failed.returncode == 1 and "cannot reach the schema registry" in failed.stderr

    with worker(broker, topics, tmp_path, *graph) as running:
        eventually(lambda: waits(running), running)
        eventually(lambda: "schema registry" in running.get("/readyz")[1], running)
        eventually(lambda: metric(running, "rumorwatch_registry_wait_seconds_total") > 2, running)
        assert running.get("/healthz")[0] == 200
        assert metric(running, "rumorwatch_rejects_total") == 0
        registry.fault = None
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 22, running)
        eventually(lambda: metric(running, "rumorwatch_fact_checks_total") == 1, running)
        running.wait_until_ready(30)
        with subscription(broker, topics, topics.rejected) as read_until:
            rejects = read_until(lambda records: len(records) >= 2, running)
    assert sorted(reject["reason"] for reject in rejects) == ["invalid_avro", "unknown_schema"]
    assert PASSWORD not in running.log_path.read_text() + failed.stderr

    events = run("export", "events", *export, *options, env=env)
    assert len(json_lines(events.stdout)) == 22 and "1 as unknown_schema" in events.stderr
    (exported,) = json_lines(run("export", "feedback", *export, *options, env=env).stdout)
    assert (exported["cascade_id"], exported["label"]) == ("1", "false")
    assert "needs --schema-registry" in run("export", "feedback", *export).stderr
