"""Creating the topics that are missing, and keeping ours set up as our promises need."""

import hashlib
import logging
import time
from collections.abc import Sequence
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import NoError, TopicAlreadyExistsError, for_code

from rumorwatch.errors import BrokerError
from rumorwatch.kafka.connection import is_passing, kafka_client
from rumorwatch.settings import Broker, Topics

_APPEND_TIME = {"message.timestamp.type": "LogAppendTime"}
_CATCH_UP_S = 3
_WEEK_MS = str(7 * 24 * 3600 * 1000)

log = logging.getLogger(__name__)


def _needed(topics: Topics) -> dict[str, dict[str, str]]:
    """Kafka deletes only closed segments, so each is closed within a period."""
    period_ms = str(round(topics.erase_period * 1000))
    queue = {"cleanup.policy": "delete", "segment.ms": period_ms}
    only_we_trim = {"retention.ms": "-1", "retention.bytes": "-1"}
    return {
        topics.mail: queue | _APPEND_TIME,
        topics.requests: queue | _APPEND_TIME,
        topics.state: queue | only_we_trim,
    }


def _initial(topics: Topics, name: str) -> dict[str, str]:
    preferred = {
        topics.feedback: {"retention.ms": "-1"},
        topics.stories: {"cleanup.policy": "compact"},
        topics.mail: {"retention.ms": _WEEK_MS},
        topics.requests: {"retention.ms": _WEEK_MS},
    }
    return _APPEND_TIME | preferred.get(name, {}) | _needed(topics).get(name, {})


def describe(admin: Any, name: str) -> dict[str, Any]:
    """A broker that is behind answers with an error, no partitions and no id. So ask again."""
    deadline = time.monotonic() + _CATCH_UP_S
    while True:
        described: dict[str, Any] = admin.describe_topics([name])[0]
        if (error := for_code(described["error_code"])) is NoError:
            return described
        if not is_passing(error) or time.monotonic() > deadline:
            raise error(name)
        time.sleep(0.1)


def create_missing(admin: Any, topics: Topics, names: Sequence[str]) -> dict[str, int]:
    """Returns each topic's count of partitions. The cluster sets the replication factor."""
    existing = set(admin.list_topics())
    refused, reasons = [], dict[str, None]()
    for name in (name for name in names if name not in existing):
        configs = _initial(topics, name)
        wanted = {name: {"num_partitions": topics.partitions, "configs": configs}}
        (answer,) = admin.create_topics(wanted, raise_errors=False)["topics"]
        error = for_code(answer["error_code"])
        if is_passing(error):
            raise error(answer["error_message"])
        if error not in (NoError, TopicAlreadyExistsError):  # another process may get there first
            refused.append(f"{name} ({_spelled(configs)})")
            reasons[(answer["error_message"] or error.__name__).rstrip(".")] = None
    if refused:
        raise BrokerError(
            f"Kafka did not create some topics: {'; '.join(reasons)}. Have them created, with "
            f"{topics.partitions} partitions, and grant us their use: {'; '.join(refused)}"
        )
    admin.wait_for_topics(names)
    return {name: len(describe(admin, name)["partitions"]) for name in names}


def ensure_topics(broker: Broker, topics: Topics, names: Sequence[str]) -> dict[str, int]:
    with kafka_client(KafkaAdminClient, broker) as admin:
        return create_missing(admin, topics, names)


def ensure_worker_topics(admin: Any, topics: Topics) -> dict[str, int]:
    users = [topics.raw, topics.alerts, topics.rejected, topics.feedback, topics.stories]
    partitions = create_missing(admin, topics, [*users, *_needed(topics)])
    if partitions[topics.mail] != partitions[topics.state]:
        raise BrokerError(
            f"{topics.mail} has {partitions[topics.mail]} partitions and {topics.state} has "
            f"{partitions[topics.state]}; they must have the same number. Run `rumorwatch "
            "resume --rebuild` with the --partitions that you want"
        )
    return partitions


def configure_internal_topics(admin: Any, topics: Topics) -> None:
    for name, needed in _needed(topics).items():
        found = admin.describe_configs(
            [ConfigResource(ConfigResourceType.TOPIC, name)], config_filter="all"
        )["topic"][name]
        if not found:
            raise BrokerError(f"we may not read the settings of {name}: grant DescribeConfigs")
        if wrong := {key: value for key, value in needed.items() if found[key]["value"] != value}:
            log.info("Setting %s on %s", _spelled(wrong), name)
            resource = ConfigResource(ConfigResourceType.TOPIC, name, wrong)
            if (outcome := admin.alter_configs([resource])["topic"][name]) != "OK":
                raise BrokerError(f"set {_spelled(wrong)} on {name}; we could not: {outcome}")


def author_key(admin: Any, topics: Topics) -> bytes:
    """For hashing accounts' ids: the mail topic's random id, which lasts as long as the hashes."""
    mail = describe(admin, topics.mail)
    return hashlib.sha256(f"{topics.mail} {mail.get('topic_id')}".encode()).digest()


def _spelled(configs: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in configs.items())
