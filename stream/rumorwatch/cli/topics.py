"""Commands that write to and read from the topics."""

import hashlib
import logging
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click
from platformdirs import user_state_path

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.cli.service import until_stopped
from rumorwatch.errors import BrokerError
from rumorwatch.settings import Broker, CheckFiles, Registry, Topics

if TYPE_CHECKING:
    from rumorwatch.sources.checks import CheckRow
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
@options.feedback
@options.dry_run
@options.columns
@options.publish_topics
@options.broker
def publish(
    sources: tuple[Path, ...],
    speed: float | None,
    jetstream: str | None,
    cursor_file: Path | None,
    check_files: CheckFiles,
    dry_run: bool,
    columns: Columns,
    topics: Topics,
    broker: Broker,
) -> None:
    """Send events, or fact-checks, to Kafka.

    A SOURCE is a file of events, a folder of them, - for standard input, or a public corpus.
    """
    if not (sources or jetstream or check_files.checks) or (sources and jetstream):
        raise click.UsageError("give SOURCES or --jetstream, or --feedback")
    if dry_run and (sources or jetstream):
        raise click.UsageError("--dry-run is for --feedback alone")
    from rumorwatch.kafka.clients import publish_events, publisher
    from rumorwatch.sources.checks import read_check_files
    from rumorwatch.sources.inputs import paced, read_sources
    from rumorwatch.sources.mistakes import warning_of_checks
    from rumorwatch.sources.tally import Tally

    if check_files.checks:
        rows = read_check_files(check_files, columns)
        _send_checks(rows, broker, topics, dry_run=dry_run)
        if not (sources or jetstream):  # or their cascades may be about to come
            _warn_of_unknown_ids(rows, broker, topics)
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
            batches = paced(
                warning_of_checks(read_sources(sources, astuple(check_files), columns)), speed
            )
            posts = sum(publish_events(sender, batches, tally))
    log.info("Published %s records to %s", f"{sender.sent:,}", topics.raw)
    if posts or not jetstream:
        tally.report(posts, 0)


def _send_checks(rows: list[CheckRow], broker: Broker, topics: Topics, *, dry_run: bool) -> None:
    from rumorwatch.kafka.moderation import publish_checks

    if dry_run:
        from rumorwatch.local.dry_run import dry_run as show_what_they_would_hit

        show_what_they_would_hit(broker, topics, rows)
    else:
        publish_checks(broker, topics, rows)
        log.info("Published %s fact-checks to %s", f"{len(rows):,}", topics.feedback)


def _warn_of_unknown_ids(rows: list[CheckRow], broker: Broker, topics: Topics) -> None:
    from rumorwatch.kafka.moderation import absent_keys
    from rumorwatch.sources.mistakes import warn_of_unknown_ids

    for topic, ids in (
        (topics.alerts, [row.check.cascade_id for row in rows]),
        (topics.stories, [row.check.story_id for row in rows]),
    ):
        with suppress(BrokerError):  # no worker has run yet, or we may only write
            warn_of_unknown_ids(absent_keys(broker, topic, filter(None, ids)), topic)


@click.command()
@option("--json", "as_json", is_flag=True, help="Print JSON Lines, not a table.")
@option("--new-only", is_flag=True, help="Skip the alerts that the topic already holds.")
@option("--flagged", is_flag=True, help="Only alerts that are flagged.")
@option("--latest", is_flag=True, help="Print each cascade's latest alert, and stop.")
@option("--since", type=options.POSITIVE, metavar="SECONDS", help="Only alerts no older than this.")
@options.alerts_topic
@options.broker
def alerts(
    broker: Broker,
    as_json: bool,
    new_only: bool,
    flagged: bool,
    latest: bool,
    since: float | None,
    topics: Topics,
) -> None:
    """Follow the alerts."""
    if latest and new_only:
        raise click.UsageError("--latest reads what the topic holds, which --new-only skips")
    from rumorwatch.kafka.clients import count_partitions, follow, read_to_end
    from rumorwatch.local.alert_filter import AlertFilter, latest_of
    from rumorwatch.local.display import AlertPrinter, read_alerts

    printer, wanted = AlertPrinter(as_json=as_json), AlertFilter(flagged, since)
    if latest:
        with closing(read_to_end(broker, topics.alerts)) as records:
            held = (alert for record in records for alert in read_alerts([record.value]))
            printer.show(filter(wanted, latest_of(held)))
        return
    if topics.alerts != Topics.alerts:  # any other name may be mistyped, and must not be created
        count_partitions(broker, topics.alerts)
    with until_stopped(), follow(broker, topics, topics.alerts, from_start=not new_only) as feed:
        for values in feed:
            printer.show(filter(wanted, read_alerts(values)))


@click.command()
@click.argument("what", type=click.Choice(["events", "feedback"]))
@options.input_topics
@options.broker
@options.registry
def export(what: str, topics: Topics, broker: Broker, registry: Registry) -> None:
    """Print the usable records that an input topic holds, as JSON Lines for `train`."""
    from rumorwatch.kafka.export import events, fact_checks
    from rumorwatch.local.output import print_lines

    # Closed here: left to the interpreter's exit, the consumer would wait for its dead thread.
    with closing((events if what == "events" else fact_checks)(broker, topics, registry)) as lines:
        print_lines(lines)
