"""Commands that use Kafka."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from platformdirs import user_data_path

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.errors import BrokerError, InputError
from rumorwatch.settings import Topics

log = logging.getLogger(__name__)


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM unwind the block, so that its children stop, and are no failure."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


@click.command()
@click.argument("source", type=options.SOURCE, required=False)
@options.speed
@options.model
def demo(source: Path | None, speed: float | None, model: Path) -> None:
    """Run the whole system on this machine.

    Replays made-up cascades, or SOURCE: a JSON Lines file or the folder of a public corpus.
    """
    with _until_stopped():
        from rumorwatch.demo import run_demo

        run_demo(source, speed, model)


@click.command()
@option("--port", type=options.PORT, default=9092, help="The port on 127.0.0.1.")
@option(
    "--data-dir",
    type=options.NEW_FOLDER,
    default=user_data_path("rumorwatch") / "kafka",
    show_default="in your data folder",
    help="Where Kafka keeps its topics and its log.",
)
def broker(port: int, data_dir: Path) -> None:
    """Run a single-node Apache Kafka on loopback."""
    from rumorwatch.kafka.broker import running_broker
    from rumorwatch.kafka.jars import KAFKA_VERSION

    with _until_stopped(), running_broker(port, data_dir) as process:
        log.info("Apache Kafka %s is ready on 127.0.0.1:%d", KAFKA_VERSION, port)
        raise BrokerError(f"Kafka stopped with status {process.wait()}; see {data_dir}/kafka.log")


@click.command()
@options.broker
@option(
    "--role",
    type=click.Choice(["all", "graph", "score"]),
    default="all",
    help="graph decodes, routes and grows; score runs the model.",
)
@option("--metrics-port", type=options.PORT, default=9464, help="For /metrics, /healthz, /readyz.")
@option("--metrics-host", default="127.0.0.1", help="The address that serves them.")
@options.model
@options.device
@options.all_rules
@options.alarm
@options.all_topics
def worker(**settings: Any) -> None:
    """Run the service: events in, alerts out."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    with _until_stopped():
        from rumorwatch.kafka.worker import Worker, WorkerSettings

        Worker(WorkerSettings(**settings)).run()


@click.command()
@click.argument("source", type=options.SOURCE)
@options.broker
@options.speed
@options.raw_topic
def publish(source: Path, broker: str, speed: float | None, topics: Topics) -> None:
    """Send events to Kafka.

    SOURCE is a JSON Lines file, - for standard input, or the folder of a public corpus.
    """
    from rumorwatch.kafka import clients
    from rumorwatch.sources import paced, read_source

    sent, too_large = clients.publish(broker, topics, paced(read_source(source), speed))
    if too_large:
        raise InputError(f"{too_large:,} records were too large to send; {sent:,} were published")
    if not sent:
        raise InputError(f"{source} has no records")
    log.info("Published %s records to %s", f"{sent:,}", topics.raw)


@click.command()
@options.broker
@option("--json", "as_json", is_flag=True, help="Print JSON Lines, not a table.")
@option("--new-only", is_flag=True, help="Skip the alerts that the topic already holds.")
@options.alerts_topic
def alerts(broker: str, as_json: bool, new_only: bool, topics: Topics) -> None:
    """Follow the alerts."""
    from rumorwatch.display import AlertPrinter, read_alerts
    from rumorwatch.kafka.clients import follow

    printer = AlertPrinter(as_json=as_json)
    with _until_stopped(), follow(broker, topics, topics.alerts, from_start=not new_only) as feed:
        for values in feed:
            printer.show(read_alerts(values))
