"""Failures of the service that the operator can mend."""

from rumornet.errors import UserError


class BrokerError(UserError):
    """Kafka cannot be started, reached or set up."""


class BrokerUnreachableError(BrokerError):
    """Trying again later may work."""


class InputError(UserError):
    """A file cannot be read, or has nothing usable."""


class StateError(UserError):
    """What is in the internal topics cannot be used."""


class DataLostError(StateError):
    """Kafka no longer has something that we need. Going on is the operator's decision."""

    def __init__(self, what: str, *, rebuild: bool = False) -> None:
        command = "rumorwatch resume --rebuild" if rebuild else "rumorwatch resume"
        super().__init__(f"Kafka has lost data: {what}. Stop the workers and run `{command}`")


class DiskError(UserError):
    """The local copy of the state cannot be read or written."""
