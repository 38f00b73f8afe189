"""Commands that run the service."""

import logging
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from platformdirs import user_cache_path, user_data_path

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.errors import BrokerError
from rumorwatch.settings import Broker, Topics
from rumorwatch.worker.log_repeats import WithoutRepeats

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

log = logging.getLogger(__name__)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM unwind the block, so that its children stop, and are no failure."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


@click.command()
@click.argument("source", type=options.SOURCE, required=False)
@options.speed
@options.columns
@options.model
def demo(source: Path | None, speed: float | None, columns: Columns, model: Path) -> None:
    """Run the whole system on this machine.

    Replays made-up cascades, or SOURCE: a file of events, a folder of them or a public corpus.
    """
    with until_stopped():
        from rumorwatch.local.demo import run_demo

        run_demo(source, speed, model, columns)


@click.command()
@option("--port", type=options.PORT, default=9092, help="The port on 127.0.0.1.")
@option(
    "--controller-port",
    type=options.PORT,
    show_default="any free one",
    help="A second port there, which only Kafka itself uses.",
)
@option(
    "--data-dir",
    type=options.NEW_FOLDER,
    default=user_data_path("rumorwatch") / "kafka",
    show_default="in your data folder",
    help="Where Kafka keeps its topics and its log.",
)
def broker(port: int, controller_port: int | None, data_dir: Path) -> None:
    """Run a single-node Apache Kafka on loopback."""
    from rumorwatch.local.broker import running_broker
    from rumorwatch.local.jars import KAFKA_VERSION

    with (
        until_stopped(),
        running_broker(port, data_dir, controller_port=controller_port) as process,
    ):
        log.info("Apache Kafka %s is ready on 127.0.0.1:%d", KAFKA_VERSION, port)
        raise BrokerError(f"Kafka stopped with status {process.wait()}; see {data_dir}/kafka.log")


@click.command()
@options.broker
@options.registry
@option(
    "--role",
    type=click.Choice(["all", "graph", "score"]),
    default="all",
    help="graph decodes, routes and grows; score runs the model.",
)
@option("--metrics-port", type=options.PORT, default=9464, help="For /metrics, /healthz, /readyz.")
@option("--metrics-host", default="127.0.0.1", help="The address that serves them.")
@option(
    "--stall-after",
    type=options.POSITIVE,
    default=120.0,
    metavar="SECONDS",
    help="/healthz fails when any part has done nothing for this long.",
)
@option(
    "--session-timeout",
    type=click.FloatRange(1, 60),
    default=Broker.session_timeout,
    metavar="SECONDS",
    help="A worker that is silent for this long loses its partitions.",
)
@option(
    "--shadow",
    metavar="NAME",
    help="Run beside the real service: NAME is added to the app id and the output topics.",
)
@option(
    "--state-dir",
    type=options.NEW_FOLDER,
    default=user_cache_path("rumorwatch") / "state",
    show_default="in your cache folder",
    help="Where the graph role keeps its copy of the state. Workers may share it.",
)
@options.memory
@options.scoring
@options.all_rules
@options.all_topics
def worker(topics: Topics, shadow: str | None, **settings: Any) -> None:
    """Run the service: events in, alerts out."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    logging.root.handlers[0].addFilter(WithoutRepeats())
    if shadow:
        topics = replace(
            topics,
            app_id=f"{topics.app_id}-{shadow}",
            alerts=f"{topics.alerts}.{shadow}",
            rejected=f"{topics.rejected}.{shadow}",
            stories=f"{topics.stories}.{shadow}",
        )
    with until_stopped():
        from rumorwatch.scoring.process import ScorerProcess

        with closing(ScorerProcess(settings["scoring"])) as scorer:
            if settings["role"] != "graph":
                scorer.start()  # first, since its imports take the longest
            from rumorwatch.worker.app import Worker, WorkerSettings

            Worker(WorkerSettings(topics=topics, **settings), scorer).run()


@click.command()
@options.broker
@option("--rebuild", is_flag=True, help="Discard our state, and read all input that Kafka has.")
@options.all_topics
def resume(broker: Broker, rebuild: bool, topics: Topics) -> None:
    """Go on after Kafka has lost data. Stop the workers first."""
    from rumorwatch.kafka.resume import resume

    resume(broker, topics, rebuild=rebuild)
