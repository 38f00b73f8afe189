"""Going on after Kafka has lost data. The workers must be stopped."""

import logging
import time
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import CoordinatorNotAvailableError

from rumorwatch.clocks import now_ms
from rumorwatch.errors import BrokerError
from rumorwatch.kafka import offsets
from rumorwatch.kafka.clients import publisher, read_to_end
from rumorwatch.kafka.connection import kafka_client
from rumorwatch.kafka.group_rules import members
from rumorwatch.kafka.topics import create_missing, ensure_worker_topics
from rumorwatch.pipeline.messages import Rebuilt
from rumorwatch.settings import Broker, Topics
from rumorwatch.storage import wire

_DELETE_TIMEOUT_S = 60

log = logging.getLogger(__name__)


def resume(broker: Broker, topics: Topics, *, rebuild: bool) -> None:
    with kafka_client(KafkaAdminClient, broker) as admin:
        _wait_until_stopped(admin, [topics.app_id, *offsets.readers(topics)])
        if rebuild:
            _replace_internal_topics(admin, broker, topics)
        ensure_worker_topics(admin, topics)
        if rebuild:
            _end_stories(broker, topics)
        for group, topic in offsets.readers(topics).items():
            moves = {}
            for tp, place in offsets.places(admin, group, topic).items():
                if place.is_lost:
                    log.warning("%s, partition %d: %s", topic, tp.partition, _loss(place))
                if rebuild or place.is_lost:
                    moves[tp] = place.start
            if moves and not offsets.commit(admin, group, moves):
                raise BrokerError(f"Kafka refused to move the offsets of the group {group}")
    log.info("Start the workers%s", f"; they will read {topics.raw} anew" if rebuild else "")


def _loss(place: offsets.Place) -> str:
    if place.committed is not None and place.committed < place.start:
        return f"skipping {place.start - place.committed:,} records that Kafka no longer has"
    return f"our place is unknown; reading from offset {place.start}"


def _end_stories(broker: Broker, topics: Topics) -> None:
    """The new state knows nothing of the old stories, so it would never end them."""
    live = {(r.partition, r.key): bool(r.value) for r in read_to_end(broker, topics.stories)}
    with publisher(broker, topics, topics.stories) as sender:
        for (partition, key), stands in live.items():
            if stands:  # a key without a value is sent with a null
                sender.send([], partition, [key])


def _wait_until_stopped(admin: Any, groups: list[str]) -> None:
    """A worker that was killed stays in its groups until its session times out."""
    deadline = time.monotonic() + 1.5 * Broker.session_timeout
    for group in groups:
        while _may_have_members(admin, group, deadline):
            if time.monotonic() > deadline:
                raise BrokerError(f"the group {group} has members: stop every worker first")
            time.sleep(0.5)


def _may_have_members(admin: Any, group: str, deadline: float) -> bool:
    """A broker that has lost everything takes a moment to make its topic of offsets."""
    try:
        return bool(members(admin, group))
    except CoordinatorNotAvailableError:
        if time.monotonic() > deadline:
            raise
        return True


def _replace_internal_topics(admin: Any, broker: Broker, topics: Topics) -> None:
    names = {topics.mail, topics.requests, topics.state}
    if present := names.intersection(admin.list_topics()):
        admin.delete_topics(list(present))
    deadline = time.monotonic() + _DELETE_TIMEOUT_S
    while names.intersection(admin.list_topics()):
        if time.monotonic() > deadline:
            raise BrokerError(f"Kafka did not delete {', '.join(sorted(names))}")
        time.sleep(0.2)
    shards = create_missing(admin, topics, list(names))[topics.mail]
    # Subscribers keep a cascade's highest revision, and none has more than one a millisecond.
    first_mail = wire.dump([Rebuilt(now_ms())])
    with kafka_client(KafkaProducer, broker) as producer:
        for shard in range(shards):
            producer.send(topics.mail, first_mail, partition=shard).get()
