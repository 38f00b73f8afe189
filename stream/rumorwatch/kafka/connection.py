"""How every client reaches the broker."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka.errors import KafkaError

from rumorwatch.errors import BrokerError

SESSION_TIMEOUT_S = 10
HEARTBEAT_S = 1
_CONNECT_TIMEOUT_MS = 10_000


@contextmanager
def kafka_client(kind: type, broker: str, **options: Any) -> Iterator[Any]:
    """A kafka-python client, closed afterwards. Its failures become one line."""
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # it logs each retry as an error
    try:
        client = kind(
            bootstrap_servers=broker.split(","), bootstrap_timeout_ms=_CONNECT_TIMEOUT_MS, **options
        )
    except KafkaError as error:
        raise BrokerError(f"cannot reach Kafka at {broker}: {error}") from error
    try:
        yield client
    except KafkaError as error:
        raise BrokerError(f"Kafka at {broker} failed: {error}") from error
    finally:
        client.close()
