"""Commands that work on files, without Kafka."""

import gc
import sys
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rumorwatch.cli import options
from rumorwatch.settings import CheckFiles, Memory, Rules, Scoring

if TYPE_CHECKING:
    from collections.abc import Iterator

    from rumorwatch.local.file_run import FileRun
    from rumorwatch.pipeline.alert import Alert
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
    check_files: CheckFiles,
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

    printer = AlertPrinter(as_json=as_json or not sys.stdout.isatty())
    for alerts in start_run(sources, check_files, columns, memory, rules, scoring)[1]:
        printer.show(alerts)


def start_run(
    sources: tuple[Path, ...],
    check_files: CheckFiles,
    columns: Columns,
    memory: Memory,
    rules: Rules,
    scoring: Scoring,
) -> tuple[FileRun, Iterator[list[Alert]]]:
    """The files are scored as the alerts are taken."""
    from rumorwatch.local.file_run import FileRun
    from rumorwatch.sources.checks import read_check_files
    from rumorwatch.sources.inputs import read_sources
    from rumorwatch.sources.mistakes import warning_of_checks

    checks = [row.check for row in read_check_files(check_files, columns)]
    gc.set_threshold(100_000, 50, 100)  # libraries and posts are millions of objects that stay
    from rumorwatch.scoring.judge import Judge

    judge = Judge.load(scoring)
    run = FileRun(rules, judge.scorer.manifest.forecast, checks, memory)
    batches = read_sources(sources, astuple(check_files), columns)
    return run, run.alerts(warning_of_checks(batches), judge)


@click.command()
def sample() -> None:
    """Print made-up events, as JSON Lines."""
    from rumorwatch.local.output import print_lines
    from rumorwatch.local.sample import made_up_cascades
    from rumorwatch.sources.inputs import replay_cascades

    for batch in replay_cascades(made_up_cascades(), "sample"):
        print_lines(line.value for line in batch.lines)


@click.command()
@click.argument("record", type=click.Choice(["event", "alert", "feedback", "story"]))
def schema(record: str) -> None:
    """Print a record's JSON Schema."""
    import msgspec

    from rumorwatch.formats.feedback import Feedback
    from rumorwatch.formats.native import PUBLISHED
    from rumorwatch.local.output import print_lines
    from rumorwatch.pipeline.alert import Alert
    from rumorwatch.stories.story import Story

    kinds: dict[str, object] = {
        "event": PUBLISHED,
        "alert": Alert,
        "feedback": Feedback,
        "story": Story,
    }
    found = msgspec.json.schema(kinds[record])
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print_lines([msgspec.json.format(msgspec.json.encode(draft | found), indent=1)])
