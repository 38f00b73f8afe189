"""The command that explains one cascade or story."""

import logging
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.settings import Broker, CheckFiles, Rules, Scoring, Topics

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)

log = logging.getLogger(__name__)


@click.command()
@click.argument("key", metavar="ID")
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
    key: str,
    sources: tuple[Path, ...],
    out: Path,
    graphml: Path | None,
    check_files: CheckFiles,
    columns: Columns,
    rules: Rules,
    scoring: Scoring,
    topics: Topics,
    broker: Broker,
) -> None:
    """Write a page on why a cascade got its verdict, or on what a story holds.

    It is read from SOURCES, as `score` reads them, or without any from the running system.
    """
    from rumorwatch.explain.case import from_files, from_kafka
    from rumorwatch.explain.page import render_page, write_graphml
    from rumorwatch.local.output import writing
    from rumorwatch.scoring.judge import Judge
    from rumorwatch.sources.checks import read_check_files
    from rumorwatch.sources.inputs import read_sources

    rows = read_check_files(check_files, columns)
    judge = Judge.load(scoring)
    if sources:
        batches = read_sources(sources, astuple(check_files), columns)
        case = from_files(key, batches, [row.check for row in rows], rules, judge)
    else:
        case = from_kafka(key, broker, topics)
    page = render_page(case, judge)
    with writing(out):
        out.write_text(page, encoding="utf-8")
    if graphml:
        with writing(graphml):
            write_graphml(case, graphml)
    log.info("The page is %s", out)
