"""Deletes and fact-checks through Apache Kafka, down to the broker's own files."""

import json
from contextlib import suppress
from functools import partial

from click.testing import CliRunner

from rumornet.cascade.post import Post
from rumorwatch.cli import main
from rumorwatch.formats.posts import delete
from rumorwatch.kafka.clients import count_partitions
from tests.kafka_harness import events, eventually, has_finals, metric, send, subscription, worker
from tests.made_up import json_lines, run, source, star

PUBLIC = ("feedback", "alerts", "stories")
CLAIM = "The Marrowby ferry has sunk with 40 people on board"
HERS = "qzj xkv wbf, by an account that goes"
KEPT = "a reply that nobody deletes"


def holding(broker_folder, topics, text):
    """The topics whose files have the text."""
    found = set()
    for path in (broker_folder / "log").glob(f"{topics.app_id}*/*.log*"):
        with suppress(FileNotFoundError):
            if text.encode() in path.read_bytes():
                found.add(path.parent.name.rpartition("-")[0])
    return found


def on_disk(folder, text):
    """Any piece of it, since RocksDB compresses."""
    files = [path for path in (folder / "state").rglob("*") if path.is_file()]
    with suppress(FileNotFoundError):
        return any(text[:12].encode() in path.read_bytes() for path in files)
    return None


def test_a_deleted_text_leaves_every_internal_topic_and_the_disk(
    broker, broker_folder, topics, tmp_path
):
    posts = [source(text=CLAIM), *star("s", 5), Post("r", 9, "reply", "s", KEPT)]
    posts.append(Post("by-ann", 9, "reply", "s", HERS, author="made-up-ann"))

    def is_erased(text):
        return (
            holding(broker_folder, topics, text) == {topics.raw}
            and on_disk(tmp_path, text) is False
        )

    with (
        worker(broker, topics, tmp_path, "--erase-within", "12") as running,
        subscription(broker, topics, topics.alerts) as read_until,
    ):
        running.wait_until_ready()
        send(broker, topics, events([posts]))
        send(broker, topics, [b'{"cascade_id": "s", "label": "false"}'], topics.feedback)
        read_until(lambda alerts: any(alert["flagged"] for alert in alerts), running)
        internal = {topics.mail, topics.requests, topics.state}
        eventually(lambda: holding(broker_folder, topics, CLAIM) == {topics.raw, *internal})
        eventually(lambda: on_disk(tmp_path, HERS), running)
        assert holding(broker_folder, topics, "made-up-ann") == {topics.raw}

        send(broker, topics, [b'{"kind": "delete", "author_id": "made-up-ann"}'])
        send(broker, topics, events([[delete("s")]]))
        alerts = read_until(lambda alerts: alerts[-1]["reason"] == "source_deleted", running)
        assert ("delete", "retracted") in [(alert["trigger"], alert["status"]) for alert in alerts]
        for text in (CLAIM, HERS):
            eventually(partial(is_erased, text), running, seconds=40)
        assert topics.state in holding(broker_folder, topics, KEPT)


def test_feedback_survives_a_restart_and_a_shadow_has_its_own_alerts(broker, topics, tmp_path):
    options = ["--broker", broker.servers, "--raw-topic", topics.raw]
    options += ["--feedback-topic", topics.feedback]
    (tmp_path / "checks.csv").write_text("cascade_id;label;reference\na;true;\na;false;the harbour")
    later = "BREAKING: ferry sinks off Marrowby, 40 people were on board"
    with subscription(broker, topics, topics.alerts) as read_until:
        with worker(broker, topics, tmp_path) as running:
            send(broker, topics, events([[source("a", text=CLAIM), *star("a", 5)]]))
            read_until(has_finals({"a": {"posts": 6}}), running)
            send(broker, topics, [b'{"label": "false"}'], topics.feedback)
            assert run("publish", "--feedback", tmp_path / "checks.csv", *options).returncode == 0
            read_until(
                lambda alerts: alerts[-1]["verdict"] == "false" and alerts[-1]["confidence"] == 1,
                running,
            )
        with worker(broker, topics, tmp_path) as running:
            send(broker, topics, events([[source("b", text=later), *star("b", 5)]]))
            alerts = read_until(has_finals({"b": {"posts": 6}}), running)
    matched = [alert for alert in alerts if alert["cascade_id"] == "b"][-1]
    assert (matched["basis"], matched["flagged"]) == ("match", True)
    assert matched["evidence"]["fact_check"]["reference"] == "the harbour"
    assert "Marrowby" not in json.dumps(alerts)
    with subscription(broker, topics, topics.rejected) as read_until:
        assert read_until(len)[0]["topic"] == topics.feedback

    exported = json_lines(run("export", "feedback", *options).stdout)
    assert [row["label"] for row in exported] == ["true", "false"]
    assert all(row["checked_at"] for row in exported)
    assert len(json_lines(run("export", "events", *options).stdout)) == 12
    outputs = [
        "--broker",
        broker.servers,
        "--alerts-topic",
        topics.alerts,
        "--app-id",
        topics.app_id,
    ]
    assert run("explain", "b", "--out", tmp_path / "b.html", *outputs).returncode == 0
    page = (tmp_path / "b.html").read_text()
    assert "the harbour" in page
    assert CLAIM in page

    with (
        worker(broker, topics, tmp_path, "--shadow", "next", "--include-text") as running,
        subscription(broker, topics, f"{topics.alerts}.next") as read_until,
    ):
        shadowed = read_until(has_finals({"a": {"posts": 6}, "b": {"posts": 6}}), running)
    assert {alert["text"] for alert in shadowed} == {CLAIM, later}
    assert count_partitions(broker, f"{topics.stories}.next")


def test_a_moderator_works_from_the_queue(broker, topics, tmp_path):
    def command(*arguments):
        variables = {f"RUMORWATCH_{kind.upper()}_TOPIC": getattr(topics, kind) for kind in PUBLIC}
        variables |= {"RUMORWATCH_APP_ID": topics.app_id, "RUMORWATCH_BROKER": broker.servers}
        result = CliRunner().invoke(main, arguments, env=variables)
        assert result.exit_code == 0, result.output
        return result.stdout

    def queue():
        return json_lines(command("queue", "--json"))

    with (
        worker(broker, topics, tmp_path) as running,
        subscription(broker, topics, topics.stories) as read_until,
    ):
        send(broker, topics, events([[source(f"copy{n}", text=CLAIM)] for n in range(8)]))
        story = read_until(lambda records: records and records[-1]["cascades"] == 8, running)[-1]
        eventually(lambda: [row["cascades"] for row in queue()] == [8], running)
        assert command("review", story["story_id"], "false", "--dry-run").count("fact_check") == 8
        command("review", story["story_id"], "false", "--reviewer", "made-up-ann")
        eventually(lambda: queue()[0]["reviewed"], running)
        eventually(
            lambda: len(json_lines(command("alerts", "--latest", "--flagged", "--json"))) == 8
        )
        assert read_until(lambda records: records[-1]["label"] == "false", running)[-1]["flagged"]
        assert metric(running, "rumorwatch_related", kind="reviews") == 1
    (trail,) = json_lines(command("export", "feedback"))
    assert (trail["story_id"], trail["reviewer"]) == (story["story_id"], "made-up-ann")
