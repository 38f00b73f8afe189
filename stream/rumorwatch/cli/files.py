"""Commands that work on files, without Kafka."""

import sys
from pathlib import Path

import click

from rumornet.inference.alarm import AlarmSettings
from rumorwatch.cli import options
from rumorwatch.settings import Rules


@click.command()
@click.argument("sources", type=options.SOURCE, nargs=-1, required=True)
@options.model
@options.device
@options.option("--json", "as_json", is_flag=True, help="Print JSON Lines even on a terminal.")
@options.scoring_rules
@options.alarm
def score(
    sources: tuple[Path, ...],
    model: Path,
    device: str,
    as_json: bool,
    rules: Rules,
    alarm: AlarmSettings,
) -> None:
    """Run the same pipeline on files, without Kafka.

    A SOURCE is a JSON Lines file, - for standard input, or the folder of a public corpus.
    """
    from rumornet.inference.scorer import Scorer
    from rumorwatch.display import AlertPrinter
    from rumorwatch.file_run import FileRun
    from rumorwatch.sources import read_source

    scorer = Scorer.load(model, device, alarm)
    printer = AlertPrinter(as_json=as_json or not sys.stdout.isatty())
    batches = (batch for source in sources for batch in read_source(source))
    for alerts in FileRun(rules, scorer.manifest.forecast).alerts(batches, scorer.score):
        printer.show(alerts)


@click.command()
def sample() -> None:
    """Print made-up events, as JSON Lines."""
    from rumorwatch.sample import made_up_cascades
    from rumorwatch.sources import replay_cascades

    for batch in replay_cascades(made_up_cascades(), "sample"):
        sys.stdout.buffer.writelines(line.value + b"\n" for line in batch.lines)
