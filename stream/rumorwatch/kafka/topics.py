"""Creating the topics that are missing."""

from collections.abc import Sequence
from contextlib import suppress

from kafka import KafkaAdminClient
from kafka.errors import TopicAlreadyExistsError

from rumorwatch.errors import BrokerError
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.settings import Topics

_APPEND_TIME = {"message.timestamp.type": "LogAppendTime"}
_WEEK_MS = str(7 * 24 * 3600 * 1000)


def ensure_topics(broker: str, topics: Topics, names: Sequence[str]) -> dict[str, int]:
    """Create those of `names` that are missing, and return each one's count of partitions."""
    configs = {
        topics.mail: {"retention.ms": _WEEK_MS},
        topics.requests: {"retention.ms": _WEEK_MS},
        # Small segments, because only closed ones are compacted and recovery reads them all.
        topics.state: {"cleanup.policy": "compact", "segment.bytes": str(16 * 2**20)},
    }
    with kafka_client(KafkaAdminClient, broker) as admin:
        existing = set(admin.list_topics())
        for name in names:
            if name not in existing:
                settings = {
                    "num_partitions": topics.partitions,
                    "configs": _APPEND_TIME | configs.get(name, {}),
                }
                with suppress(TopicAlreadyExistsError):  # another process got there first
                    admin.create_topics({name: settings})
        admin.wait_for_topics(names)
        return {t["name"]: len(t["partitions"]) for t in admin.describe_topics(list(names))}


def ensure_worker_topics(broker: str, topics: Topics) -> int:
    """Returns the number of shards."""
    names = [topics.raw, topics.alerts, topics.rejected, topics.mail, topics.requests, topics.state]
    partitions = ensure_topics(broker, topics, names)
    if partitions[topics.mail] != partitions[topics.state]:
        raise BrokerError(
            f"{topics.mail} has {partitions[topics.mail]} partitions and {topics.state} has "
            f"{partitions[topics.state]}; they must have the same number"
        )
    return partitions[topics.mail]
