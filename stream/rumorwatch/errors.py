"""Failures of the service that the operator can mend."""

from rumornet.errors import UserError


class BrokerError(UserError):
    """Kafka cannot be started, reached or set up."""


class InputError(UserError):
    """A file cannot be read, or has nothing usable."""


class StateError(UserError):
    """What is in the internal topics cannot be used."""
