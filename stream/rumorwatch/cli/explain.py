"""The command that explains one cascade."""

import logging
from pathlib import Path

import click

from rumornet.errors import UserError
from rumorwatch.cli import options
from rumorwatch.cli.options import option
from rumorwatch.settings import Broker, Rules, Scoring, Topics

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)

log = logging.getLogger(__name__)


@click.command()
@click.argument("cascade_id")
@click.argument("sources", type=options.SOURCE, nargs=-1)
@option("--out", type=_NEW_FILE, default="cascade.html", help="The page.")
@option("--graphml", type=_NEW_FILE, help="Also write the tree here, for Gephi or networkx.")
@options.feedback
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
    from rumorwatch.scoring.judge import Judge
    from rumorwatch.sources.checks import read_checks

    checks = [row.check for row in read_checks(feedback_file)] if feedback_file else []
    judge = Judge.load(scoring)
    if sources:
        case = from_files(cascade_id, sources, checks, feedback_file, rules, judge)
    else:
        case = from_kafka(cascade_id, broker, topics)
    try:
        out.write_text(render_page(case, judge), encoding="utf-8")
        if graphml:
            write_graphml(case, graphml)
    except OSError as error:
        raise UserError(f"cannot write {error.filename}: {error.strerror}") from error
    log.info("The page is %s", out)
