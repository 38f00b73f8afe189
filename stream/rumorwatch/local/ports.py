"""Loopback ports for servers that have not started yet."""

import atexit
import random
import socket
from contextlib import ExitStack, suppress

from rumorwatch.errors import BrokerError

LOOPBACK = "127.0.0.1"
# Below the ports that the system gives to outgoing connections, and to servers that ask for any.
_PORTS = range(20_000, 30_000)

_claims = ExitStack()
atexit.register(_claims.close)


def free_port() -> int:
    """No other call returns it while this process lives, even in another process.

    A server takes seconds to start or restart, and its port lies open until then. So the UDP port
    of the same number is held as a claim on it.
    """
    # At random, since the clients of a server that has just ended may still call its port.
    for port in random.Random().sample(_PORTS, len(_PORTS)):
        with suppress(OSError), ExitStack() as attempt:
            attempt.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((LOOPBACK, port))
            socket.create_server((LOOPBACK, port)).close()
            _claims.enter_context(attempt.pop_all())
            return port
    raise BrokerError(f"no port from {_PORTS[0]} to {_PORTS[-1]} is free on {LOOPBACK}")
