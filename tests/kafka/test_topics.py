"""What we make of a broker whose view of the cluster is behind, as after its restart."""

import pytest
from kafka.errors import InvalidReplicationFactorError, UnknownTopicOrPartitionError

from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.kafka import topics as our_topics
from rumorwatch.kafka.offsets import partitions_of
from tests import kafka_harness as harness


def test_every_other_answer_from_a_lagging_broker_changes_nothing(broker, topics, monkeypatch):
    def facts():
        counts = our_topics.ensure_worker_topics(admin, topics)
        return counts, our_topics.author_key(admin, topics), partitions_of(admin, topics.mail)

    with harness.admin_client(broker) as admin:
        expected, real, calls = facts(), admin.describe_topics, []
        (unknown,) = real(["absent"])

        def lagging(topics):
            calls.append(topics)
            return [unknown | {"name": name} for name in topics] if len(calls) % 2 else real(topics)

        monkeypatch.setattr(admin, "describe_topics", lagging)
        assert facts() == expected
        monkeypatch.setattr(our_topics, "_CATCH_UP_S", 0.2)
        with pytest.raises(UnknownTopicOrPartitionError, match="absent"):
            partitions_of(admin, "absent")


def test_a_cluster_with_too_few_brokers_so_far_is_waited_for(broker, topics, monkeypatch):
    answer = {"error_code": InvalidReplicationFactorError.errno, "error_message": "only 2 brokers"}
    with (
        pytest.raises(BrokerUnreachableError, match="only 2 brokers"),
        harness.admin_client(broker) as admin,
    ):
        monkeypatch.setattr(admin, "create_topics", lambda *_, **__: {"topics": [answer]})
        our_topics.ensure_worker_topics(admin, topics)
