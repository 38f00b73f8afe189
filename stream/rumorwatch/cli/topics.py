"""Commands that write to and read from the topics."""

import hashlib
import logging
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click
from platformdirs import user_state_path

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.cli.service import until_stopped
from rumorwatch.settings import Broker, Topics

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

log = logging.getLogger(__name__)


@click.command()
@click.argument("sources", type=options.SOURCE, nargs=-1)
@options.speed
@option("--jetstream", metavar="URL", help="Follow Bluesky's Jetstream at this WebSocket URL.")
@option(
    "--cursor-file",
    type=click.Path(dir_okay=False, path_type=Path),
    show_default="in your state folder",
    help="Keeps the place in the Jetstream.",
)
@option("--feedback", "checks", type=options.FILE, help="Send this file of fact-checks.")
@options.columns
@options.input_topics
@options.broker
def publish(
    sources: tuple[Path, ...],
    speed: float | None,
    jetstream: str | None,
    cursor_file: Path | None,
    checks: Path | None,
    columns: Columns,
    topics: Topics,
    broker: Broker,
) -> None:
    """Send events, or fact-checks, to Kafka.

    A SOURCE is a file of events, a folder of them, - for standard input, or a public corpus.
    """
    if not (sources or jetstream or checks) or (sources and jetstream):
        raise click.UsageError("give SOURCES or --jetstream, or --feedback")
    from rumorwatch.kafka.clients import publish_events, publisher
    from rumorwatch.sources.checks import read_checks
    from rumorwatch.sources.inputs import paced, read_sources
    from rumorwatch.sources.tally import Tally

    if checks:
        rows = read_checks(checks, columns=columns)
        with publisher(broker, topics, topics.feedback) as sender:
            # One partition keeps their order, and a compacted topic takes only keyed records.
            keys = [row.check.key.encode() for row in rows]
            sender.send([row.record for row in rows], partition=0, keys=keys)
        log.info("Published %s fact-checks to %s", f"{len(rows):,}", topics.feedback)
    if not (sources or jetstream):
        return
    tally, posts = Tally(), 0
    with publisher(broker, topics, topics.raw) as sender:
        if jetstream:
            from rumorwatch.sources.jetstream import follow_jetstream

            name = hashlib.sha256(f"{jetstream} {broker.servers} {topics.raw}".encode()).hexdigest()
            cursor_file = cursor_file or user_state_path("rumorwatch") / f"{name[:16]}.cursor"
            with until_stopped():
                for count in publish_events(
                    sender, follow_jetstream(jetstream, cursor_file), tally
                ):
                    posts += count
        else:
            batches = paced(read_sources(sources, [checks], columns), speed)
            posts = sum(publish_events(sender, batches, tally))
    log.info("Published %s records to %s", f"{sender.sent:,}", topics.raw)
    if posts or not jetstream:
        tally.report(posts, 0)


@click.command()
@option("--json", "as_json", is_flag=True, help="Print JSON Lines, not a table.")
@option("--new-only", is_flag=True, help="Skip the alerts that the topic already holds.")
@options.alerts_topic
@options.broker
def alerts(broker: Broker, as_json: bool, new_only: bool, topics: Topics) -> None:
    """Follow the alerts."""
    from rumorwatch.kafka.clients import count_partitions, follow
    from rumorwatch.local.display import AlertPrinter, read_alerts

    if topics.alerts != Topics.alerts:  # any other name may be mistyped, and must not be created
        count_partitions(broker, topics.alerts)
    printer = AlertPrinter(as_json=as_json)
    with until_stopped(), follow(broker, topics, topics.alerts, from_start=not new_only) as feed:
        for values in feed:
            printer.show(read_alerts(values))


@click.command()
@click.argument("what", type=click.Choice(["events", "feedback"]))
@options.input_topics
@options.broker
def export(what: str, topics: Topics, broker: Broker) -> None:
    """Print the usable records that an input topic holds, as JSON Lines for `train`."""
    from rumorwatch.kafka.export import events, fact_checks
    from rumorwatch.local.output import print_lines

    # Closed here: left to the interpreter's exit, the consumer would wait for its dead thread.
    with closing((events if what == "events" else fact_checks)(broker, topics)) as lines:
        print_lines(lines)
