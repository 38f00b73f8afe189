"""Removing what the internal topics no longer need, since it holds posts' text.

Retention alone would also remove what is still to be read, after a long enough outage.
"""

from collections.abc import Mapping

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError, TopicAuthorizationFailedError

from rumorwatch.clocks import now_ms
from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.kafka import offsets
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.settings import Broker, Topics
from rumorwatch.storage.journal import Mark


def trim(broker: Broker, topics: Topics, saved: Mapping[int, Mark]) -> None:
    """`saved` is where each of this worker's shards stands. Mail and requests must also be old."""
    handled = {TopicPartition(topics.mail, index): at.mail_offset for index, at in saved.items()}
    with kafka_client(KafkaAdminClient, broker) as admin:
        if 0 in saved:
            handled |= offsets.committed(admin, topics.group("score"))
        recent = offsets.offsets_at(admin, handled, now_ms() - round(topics.erase_period * 1000))
        cuts = {tp: min(at, recent[tp]) if recent[tp] >= 0 else at for tp, at in handled.items()}
        cuts |= {TopicPartition(topics.state, index): at.base for index, at in saved.items()}
        try:
            admin.delete_records(cuts)
        except KafkaError as error:  # one error, whose text lists each partition's
            if TopicAuthorizationFailedError.__name__ not in str(error):
                raise BrokerUnreachableError(str(error)) from error
            raise BrokerError(
                f"deleted posts cannot be erased without the right Delete on {topics.mail}, "
                f"{topics.requests} and {topics.state}"
            ) from error
