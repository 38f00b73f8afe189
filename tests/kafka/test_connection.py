import pytest
from kafka import errors

from rumorwatch.errors import BrokerError, BrokerUnreachableError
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
