"""Commands that write to and read from the topics."""

import hashlib
import logging
import sys
from pathlib import Path

import click
from platformdirs import user_state_path

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.cli.service import until_stopped
from rumorwatch.settings import Broker, Topics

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
@options.input_topics
@options.broker
def publish(
    sources: tuple[Path, ...],
    speed: float | None,
    jetstream: str | None,
    cursor_file: Path | None,
    checks: Path | None,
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
        records = [row.record for row in read_checks(checks)]
        with publisher(broker, topics, topics.feedback) as sender:
            sender.send(records, partition=0)  # so that their order stands
        log.info("Published %s fact-checks to %s", f"{len(records):,}", topics.feedback)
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
            batches = paced(read_sources(sources, but=[checks]), speed)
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
    from rumorwatch.kafka.clients import follow
    from rumorwatch.local.display import AlertPrinter, read_alerts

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

    lines = events(broker, topics) if what == "events" else fact_checks(broker, topics)
    sys.stdout.buffer.writelines(line + b"\n" for line in lines)
