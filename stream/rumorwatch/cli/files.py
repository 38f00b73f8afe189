"""Commands that work on files, without Kafka."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rumorwatch.cli import options
from rumorwatch.settings import Memory, Rules, Scoring

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns


@click.command()
@click.argument("sources", type=options.SOURCE, nargs=-1, required=True)
@options.feedback
@options.columns
@options.option("--json", "as_json", is_flag=True, help="Print JSON Lines even on a terminal.")
@options.memory
@options.scoring_rules
@options.scoring
def score(
    sources: tuple[Path, ...],
    feedback_file: Path | None,
    columns: Columns,
    as_json: bool,
    memory: Memory,
    rules: Rules,
    scoring: Scoring,
) -> None:
    """Run the same pipeline on files, without Kafka.

    A SOURCE is a file of events, a folder of them, - for standard input, or a public corpus.
    """
    from rumorwatch.local.display import AlertPrinter
    from rumorwatch.local.file_run import FileRun
    from rumorwatch.sources.checks import read_checks
    from rumorwatch.sources.inputs import read_sources

    rows = read_checks(feedback_file, columns=columns) if feedback_file else []
    from rumorwatch.scoring.judge import Judge

    judge = Judge.load(scoring)
    gc.set_threshold(100_000, 50, 100)  # posts are millions of objects, none in a cycle
    printer = AlertPrinter(as_json=as_json or not sys.stdout.isatty())
    run = FileRun(rules, judge.scorer.manifest.forecast, [row.check for row in rows], memory)
    for alerts in run.alerts(read_sources(sources, [feedback_file], columns), judge):
        printer.show(alerts)


@click.command()
def sample() -> None:
    """Print made-up events, as JSON Lines."""
    from rumorwatch.local.output import print_lines
    from rumorwatch.local.sample import made_up_cascades
    from rumorwatch.sources.inputs import replay_cascades

    for batch in replay_cascades(made_up_cascades(), "sample"):
        print_lines(line.value for line in batch.lines)


@click.command()
@click.argument("record", type=click.Choice(["event", "alert", "feedback"]))
def schema(record: str) -> None:
    """Print a record's JSON Schema."""
    import msgspec

    from rumorwatch.formats.feedback import Feedback
    from rumorwatch.formats.native import PUBLISHED
    from rumorwatch.local.output import print_lines
    from rumorwatch.pipeline.alert import Alert

    kinds: dict[str, object] = {"event": PUBLISHED, "alert": Alert, "feedback": Feedback}
    found = msgspec.json.schema(kinds[record])
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print_lines([msgspec.json.format(msgspec.json.encode(draft | found), indent=1)])
