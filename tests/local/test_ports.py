import socket
import subprocess
import sys

import pytest

from rumorwatch.errors import BrokerError
from rumorwatch.local.ports import LOOPBACK, free_port

# Few enough that repeats would be certain, if ports were not claimed.
FEW = range(30_000, 30_150)
OTHER_PROCESS = f"""
from rumorwatch.local import ports
ports._PORTS = {FEW}
print(*(ports.free_port() for _ in range(50)))
"""


def test_no_port_is_given_twice_even_to_another_process_or_after_its_server_ends(monkeypatch):
    monkeypatch.setattr("rumorwatch.local.ports._PORTS", FEW)
    ours = [free_port() for _ in range(50)]
    for port in ours:
        socket.create_server((LOOPBACK, port)).close()
    theirs = subprocess.check_output([sys.executable, "-c", OTHER_PROCESS]).split()
    assert len({*ours, *map(int, theirs)}) == 100


def test_a_port_with_a_server_is_passed_over(monkeypatch):
    with socket.create_server((LOOPBACK, 0)) as server:
        taken = server.getsockname()[1]
        monkeypatch.setattr("rumorwatch.local.ports._PORTS", range(taken, taken + 1))
        with pytest.raises(BrokerError, match="no port"):
            free_port()
