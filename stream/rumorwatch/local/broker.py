"""A single-node Apache Kafka on loopback, for demos, tests and benchmarks."""

import base64
import shutil
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rumorwatch.errors import BrokerError
from rumorwatch.local.jars import kafka_classpath
from rumorwatch.local.output import writing
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import child_process, last_line

_START_TIMEOUT_S = 120
_FULL_BYTES = 2**20

_SERVER_PROPERTIES = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller_port}
listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
advertised.listeners=PLAINTEXT://{host}:{port}
controller.listener.names=CONTROLLER
log.dirs=log
auto.create.topics.enable=false
num.partitions=4
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=16777216
"""


@contextmanager
def running_broker(
    port: int,
    data_dir: Path,
    extra: str = "",
    *,
    controller_port: int | None = None,
    cluster: uuid.UUID | None = None,
    launcher: Sequence[str] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once Kafka serves, and stops it afterwards. Data in `data_dir` is kept.

    `extra` is more lines of server.properties, which replace ours. Nodes of one `cluster` give the
    same id. `launcher` is a command that Java is run through.
    """
    java = [
        *(*launcher, "java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
        *("-Djava.net.preferIPv4Stack=true", "-Dlog4j2.level=WARN", "-cp", kafka_classpath()),
    ]
    with _listen(port):  # so that it is not chosen for the controller
        _listen(controller_port := controller_port or free_port()).close()
    properties = _SERVER_PROPERTIES.format(
        host=LOOPBACK, port=port, controller_port=controller_port
    )
    log_path = data_dir / "kafka.log"
    with writing(data_dir):
        data_dir.mkdir(parents=True, exist_ok=True)
        (data_dir / "server.properties").write_text(properties + extra)
        log = log_path.open("wb")
    with log:
        if not (data_dir / "log" / "meta.properties").exists():
            cluster_id = (
                base64.urlsafe_b64encode((cluster or uuid.uuid4()).bytes).decode().rstrip("=")
            )
            command = ["kafka.tools.StorageTool", "format", "-c", "server.properties"]
            formatting = [*java, *command, f"--cluster-id={cluster_id}"]
            if subprocess.call(formatting, cwd=data_dir, stdout=log, stderr=log):
                raise _failure(log_path)
        with child_process([*java, "kafka.Kafka", "server.properties"], log, data_dir) as process:
            _wait_until_serving(process, port, log_path)
            yield process


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BrokerError(f"cannot listen on {LOOPBACK}:{port}: {error.strerror}") from error


def _wait_until_serving(process: subprocess.Popen[bytes], port: int, log_path: Path) -> None:
    """Kafka opens its port last, once it can answer."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                return
        time.sleep(0.1)
    raise _failure(log_path)


def _failure(log_path: Path) -> BrokerError:
    if shutil.disk_usage(log_path.parent).free < _FULL_BYTES:  # then its log is empty too
        return BrokerError(f"Kafka did not start: the disk that holds {log_path.parent} is full")
    cause = last_line(log_path)
    return BrokerError(f"Kafka did not start (it needs Java 25): {cause} ({log_path})")
