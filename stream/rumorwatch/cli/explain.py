"""The command that explains one cascade."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.settings import Broker, Rules, Scoring, Topics

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)

log = logging.getLogger(__name__)


@click.command()
@click.argument("cascade_id")
@click.argument("sources", type=options.SOURCE, nargs=-1)
@option("--out", type=_NEW_FILE, default="cascade.html", help="The page.")
@option("--graphml", type=_NEW_FILE, help="Also write the tree here, for Gephi or networkx.")
@options.feedback
@options.columns
@options.scoring_rules
@options.scoring
@options.output_topics
@options.broker
def explain(
    cascade_id: str,
    sources: tuple[Path, ...],
    out: Path,
    graphml: Path | None,
    feedback_file: Path | None,
    columns: Columns,
    rules: Rules,
    scoring: Scoring,
    topics: Topics,
    broker: Broker,
) -> None:
    """Write a page on why a cascade got its verdict.

    It is read from SOURCES, as `score` reads them, or without any from the running system.
    """
    from rumorwatch.explain.case import from_files, from_kafka
    from rumorwatch.explain.page import render_page, write_graphml
    from rumorwatch.local.output import writing
    from rumorwatch.scoring.judge import Judge
    from rumorwatch.sources.checks import read_checks
    from rumorwatch.sources.inputs import read_sources

    rows = read_checks(feedback_file, columns=columns) if feedback_file else []
    judge = Judge.load(scoring)
    if sources:
        batches = read_sources(sources, [feedback_file], columns)
        case = from_files(cascade_id, batches, [row.check for row in rows], rules, judge)
    else:
        case = from_kafka(cascade_id, broker, topics)
    page = render_page(case, judge)
    with writing(out):
        out.write_text(page, encoding="utf-8")
    if graphml:
        with writing(graphml):
            write_graphml(case, graphml)
    log.info("The page is %s", out)
