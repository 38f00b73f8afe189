"""What a moderator's commands read from the running system, and send to it."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from rumorwatch.kafka.clients import count_partitions, publisher, read_to_end
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.pipeline.mailbox import relater_of
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Broker, Topics
from rumorwatch.sources.checks import CheckRow


def relaters_state(broker: Broker, topics: Topics) -> ShardState:
    """A copy, as last saved. Deleted texts are already gone from it."""
    shards = count_partitions(broker, topics.state)
    return saved_state(broker, topics, relater_of(shards), shards)


def absent_keys(broker: Broker, topic: str, keys: Iterable[str]) -> set[str]:
    """Those that no record of the topic has."""
    if absent := {key.encode() for key in keys}:
        with closing(read_to_end(broker, topic)) as records:
            for record in records:
                absent.discard(record.key)
                if not absent:
                    break
    return {key.decode() for key in absent}


def publish_checks(broker: Broker, topics: Topics, rows: Sequence[CheckRow]) -> None:
    with publisher(broker, topics, topics.feedback) as sender:
        # One partition keeps their order, and a compacted topic takes only keyed records.
        keys = [row.check.key.encode() for row in rows]
        sender.send([row.record for row in rows], partition=0, keys=keys)
