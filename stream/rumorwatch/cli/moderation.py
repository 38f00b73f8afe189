"""A moderator's commands: what to review, and the verdict."""

import getpass
import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.settings import Broker, CheckFiles, Memory, Rules, Scoring, Topics
from rumorwatch.stories.fact_check import Scope

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

log = logging.getLogger(__name__)


@click.command()
@click.argument("sources", type=options.SOURCE, nargs=-1)
@option("--json", "as_json", is_flag=True, help="Print JSON Lines, not a table.")
@option("--all", "every", is_flag=True, help="Print every story, not the first 50.")
@options.feedback
@options.columns
@options.memory
@options.scoring_rules
@options.scoring
@options.output_topics
@options.broker
def queue(
    sources: tuple[Path, ...],
    as_json: bool,
    every: bool,
    check_files: CheckFiles,
    columns: Columns,
    memory: Memory,
    rules: Rules,
    scoring: Scoring,
    topics: Topics,
    broker: Broker,
) -> None:
    """Print the stories to review, in order.

    They are read from SOURCES, as `score` reads them, or without any from the running system.
    """
    import msgspec

    from rumorwatch.cli.files import start_run
    from rumorwatch.kafka.moderation import relaters_state
    from rumorwatch.local.output import print_lines
    from rumorwatch.local.queue_display import show_queue
    from rumorwatch.pipeline.relate.review_queue import ROWS, ReviewQueue

    if sources:
        run, alerts = start_run(sources, check_files, columns, memory, rules, scoring)
        for _ in alerts:
            pass
        state = run.pipeline.state
    elif check_files.checks:
        raise click.UsageError("--feedback needs SOURCES; send checks with `publish --feedback`")
    else:
        state = relaters_state(broker, topics)
    rows = ReviewQueue(state).rows(None if every else ROWS)
    if as_json:
        print_lines(map(msgspec.json.encode, rows))
    else:
        show_queue(rows)


def _login_name() -> str | None:
    with suppress(OSError):
        return getpass.getuser()
    return None


@click.command()
@click.argument("target", metavar="ID")
@click.argument("label")
@option("--reviewer", default=_login_name, show_default="your login name", help="Who decided.")
@option("--note", help="Why.")
@option("--reference", metavar="URL", help="Alerts cite it.")
@option(
    "--scope",
    type=click.Choice(get_args(Scope)),
    show_default="claim for a label that raises a flag, else cascade",
    help="Whether others that make the claim take the label too.",
)
@options.dry_run
@options.review_topics
@options.broker
def review(
    target: str, label: str, dry_run: bool, topics: Topics, broker: Broker, **fields: str | None
) -> None:
    """Record a verdict on a cascade or a story.

    LABEL is false, unverified, rumor, true or non-rumor; or withdraw, to take a verdict back.
    """
    import msgspec

    from rumorwatch.formats import feedback
    from rumorwatch.formats.errors import Rejected
    from rumorwatch.kafka.moderation import absent_keys, publish_checks
    from rumorwatch.sources.checks import CheckRow
    from rumorwatch.sources.mistakes import warn_of_unknown_ids
    from rumorwatch.stories.story import may_be_story_id

    def row_for(kind: str) -> CheckRow:
        record = msgspec.json.encode({"label": label, kind: target, **fields})
        return CheckRow(feedback.to_check(feedback.parse(record), (0, 0, 0)), None, record)

    try:
        row, kind = row_for("cascade_id"), "cascade"
    except Rejected as error:
        raise click.UsageError(str(error)) from None
    if may_be_story_id(target) and not absent_keys(broker, topics.stories, [target]):
        row, kind = row_for("story_id"), "story"
    else:
        warn_of_unknown_ids(absent_keys(broker, topics.alerts, [target]), topics.alerts)
    if dry_run:
        from rumorwatch.local.dry_run import dry_run as show_what_it_would_hit

        show_what_it_would_hit(broker, topics, [row])
    else:
        publish_checks(broker, topics, [row])
        log.info("Recorded %s for the %s %r", row.check.label or "a withdrawal", kind, target)
