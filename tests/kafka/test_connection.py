import re

import pytest
from kafka import errors

from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.settings import Broker
from tests.kafka_harness import admin_client


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (errors.UnknownBrokerIdError, BrokerUnreachableError),
        (errors.BrokerNotAvailableError, BrokerUnreachableError),
        (errors.LeaderNotAvailableError, BrokerUnreachableError),
        (errors.InvalidTopicError, BrokerError),
    ],
)
def test_a_node_that_is_absent_is_waited_for_and_a_mistake_is_not(broker, error, expected):
    with pytest.raises(BrokerError) as raised, admin_client(broker):
        raise error(1)
    assert raised.type is expected


def test_a_controllers_address_is_named_as_the_mistake(broker, broker_folder, monkeypatch):
    monkeypatch.setattr("rumorwatch.kafka.connection._CONNECT_TIMEOUT_MS", 2000)
    properties = (broker_folder / "server.properties").read_text()
    controller = Broker(re.search(r"CONTROLLER://(\S+)", properties)[1])
    with pytest.raises(BrokerUnreachableError, match="a controller's"), admin_client(controller):
        pass
