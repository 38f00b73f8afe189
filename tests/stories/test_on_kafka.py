"""A moderator's commands on Apache Kafka, with no worker."""

import json

from rumorwatch.kafka.clients import publisher, read_to_end
from rumorwatch.kafka.resume import resume
from tests.kafka_harness import create_topics
from tests.made_up import run


def test_a_rebuild_ends_the_stories_that_stand(broker, topics):
    with publisher(broker, topics, topics.stories) as sender:
        sender.send([b"{}", b"{}"], 1, [b"stands", b"ended", b"ended"])
    resume(broker, topics, rebuild=True)
    records = [(r.partition, r.key, r.value) for r in read_to_end(broker, topics.stories)]
    assert records[3:] == [(1, b"stands", None)]


def test_a_dry_run_sends_nothing_and_names_the_ids_that_are_unknown(broker, topics, tmp_path):
    create_topics(broker, topics)
    with publisher(broker, topics, topics.alerts) as sender:
        sender.send([b"{}"], keys=[b"right"])
    checks = [{"cascade_id": "right"}, {"cascade_id": "wrogn"}, {"story_id": "0" * 16}]
    path = tmp_path / "checks.jsonl"
    path.write_text("\n".join(json.dumps({"label": "false", **check}) for check in checks))
    done = run(
        *("publish", "--feedback", path, "--dry-run", "--broker", broker.servers),
        *("--app-id", topics.app_id, "--feedback-topic", topics.feedback),
        *("--alerts-topic", topics.alerts, "--stories-topic", topics.stories),
    )
    assert done.returncode == 0, done.stderr
    assert "no cascade or story wrogn." in done.stderr
    assert f"no cascade or story {'0' * 16}." in done.stderr
    assert not list(read_to_end(broker, topics.feedback))
