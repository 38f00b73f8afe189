"""`publish`, `export` and `alerts` on the real broker. Every post is made up."""

import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from rumorwatch.cli import main
from rumorwatch.kafka.clients import read_to_end
from rumorwatch.local.processes import RUMORWATCH
from tests.kafka_harness import admin_client, events, send
from tests.made_up import json_lines, star


def invoke(broker, *arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--broker", broker.servers])


def test_private_text_is_not_published_and_deleted_text_is_not_exported(broker, topics, tmp_path):
    direct = {"id": "9", "content": "<p>secret</p>", "account": {}, "visibility": "direct"}
    records = [
        {"id": "1", "kind": "delete"},
        {"id": "1", "text": "deleted"},
        {"id": "2", "text": "erased", "author_id": "a"},
        {"ancestors": [direct, direct | {"id": "3", "content": "kept", "visibility": "unlisted"}]},
        {"event": "notification", "payload": json.dumps({"status": direct})},
        {"kind": "delete", "author_id": "a", "created_at": "2099-01-01"},
    ]
    (tmp_path / "a").write_text("\n".join(map(json.dumps, records)))
    assert invoke(broker, "publish", tmp_path / "a", "--raw-topic", topics.raw).exit_code == 0
    assert not [record for record in read_to_end(broker, topics.raw) if b"secret" in record.value]
    exported = json_lines(invoke(broker, "export", "events", "--raw-topic", topics.raw).stdout)
    posts = [event for event in exported if event["kind"] == "post"]
    assert {post["id"]: post.get("text") for post in posts} == {"1": None, "2": None, "3": "kept"}
    assert all(post["created_at"] for post in posts)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
def test_export_to_a_full_disk_ends(broker, topics):
    send(broker, topics, events([star("s", 300)]))
    command = [
        *RUMORWATCH,
        "export",
        "events",
        "--broker",
        broker.servers,
        "--raw-topic",
        topics.raw,
    ]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, timeout=60)
    assert result.returncode == 1
    assert result.stderr == b"Error: cannot write to standard output: No space left on device\n"


def test_checks_reach_a_compacted_topic(broker, topics, tmp_path):
    with admin_client(broker) as admin:
        compacted = {"num_partitions": 1, "configs": {"cleanup.policy": "compact"}}
        admin.create_topics({topics.feedback: compacted})
    (tmp_path / "a").write_text("Post,label\n1,false\n2,true\n")
    arguments = ["--feedback", tmp_path / "a", "--feedback-topic", topics.feedback]
    assert invoke(broker, "publish", *arguments, "--column", "cascade_id=Post").exit_code == 0
    assert len({record.key for record in read_to_end(broker, topics.feedback)}) == 2


def test_alerts_does_not_create_a_mistyped_topic(broker, topics):
    result = invoke(broker, "alerts", "--alerts-topic", topics.alerts)
    assert f"has no topic {topics.alerts}" in result.stderr
    with admin_client(broker) as admin:
        assert topics.alerts not in admin.list_topics()
