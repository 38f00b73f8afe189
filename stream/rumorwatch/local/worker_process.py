"""A worker as a child process, for the demo, tests and benchmarks."""

import http.client
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rumorwatch.errors import BrokerError
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import RUMORWATCH, child_process, last_line

_START_TIMEOUT_S = 1800  # the first start downloads the encoder


@dataclass(frozen=True)
class WorkerProcess:
    process: subprocess.Popen[bytes]
    port: int
    log_path: Path

    def get(self, path: str) -> tuple[int, str]:
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise BrokerError(f"the worker stopped: {last_line(self.log_path)}")

    def wait_until_ready(self, timeout_s: float = _START_TIMEOUT_S) -> None:
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            self.check_running()
            with suppress(OSError):
                if self.get("/readyz")[0] == 200:
                    return
            time.sleep(0.1)
        raise BrokerError(f"the worker was not ready within {timeout_s:.0f} seconds")


@contextmanager
def worker_process(
    broker: str, folder: Path, *options: str, program: Sequence[str] = RUMORWATCH
) -> Iterator[WorkerProcess]:
    port = free_port()
    command = [*program, "worker", "--broker", broker]
    command += ["--state-dir", str(folder / "state"), *options]
    command += ["--metrics-host", LOOPBACK, "--metrics-port", str(port)]
    log_path = folder / f"worker-{port}.log"
    with log_path.open("wb") as log, child_process(command, log) as process:
        yield WorkerProcess(process, port, log_path)
