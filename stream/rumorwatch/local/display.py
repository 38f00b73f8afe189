"""Alerts on standard output: a table that grows a row at a time, or JSON Lines."""

import logging
import sys
from collections.abc import Iterable, Mapping

import msgspec
from rich.console import Console
from rich.text import Text

from rumorwatch.local.output import print_lines, printing
from rumorwatch.pipeline.alert import Alert, AlertEvidence
from rumorwatch.sources.batch import printable

_ROW = "{:<9} {:>4}  {:<20} {:<8} {:>6} {:>6}  {:<25} {:>7}  {}"
_HEADER = _ROW.format("status", "risk", "cascade", "trigger", "posts", "age", "why", "latency", "")
_STYLES = {"raised": "bold red", "upheld": "red", "retracted": "yellow", "watching": ""}
_SLIGHT_LOG_ODDS = 0.1

log = logging.getLogger(__name__)


def read_alerts(values: Iterable[bytes | None]) -> list[Alert]:
    alerts = []
    for value in values:
        try:
            alerts.append(msgspec.json.decode(value or b"", type=Alert))
        except ValueError as error:
            log.warning("Skipped a record that is not an alert: %r", str(error))
    return alerts


class TablePrinter:
    """A line stays one line, and stays text."""

    def __init__(self) -> None:
        self._console = Console(highlight=False, width=None if sys.stdout.isatty() else 4000)

    def print(self, row: str, style: str) -> None:
        with printing():
            text = Text(printable(row.rstrip()), style)
            self._console.print(text, no_wrap=True, overflow="ellipsis")


class AlertPrinter:
    def __init__(self, *, as_json: bool, source_texts: Mapping[str, str] | None = None) -> None:
        self._as_json = as_json
        self._source_texts = source_texts or {}
        self._table = TablePrinter()
        self._began = False

    def show(self, alerts: Iterable[Alert]) -> None:
        if self._as_json:
            print_lines(map(msgspec.json.encode, alerts))
            return
        for alert in alerts:
            if not self._began:
                self._began = True
                self._table.print(_HEADER, "bold")
            self._table.print(self._row(alert), _STYLES[alert.status])

    def _row(self, alert: Alert) -> str:
        return _ROW.format(
            alert.status,
            "" if alert.risk is None else f"{alert.risk:.0%}",
            alert.cascade_id,
            f"{alert.checkpoint:.0%}" if alert.checkpoint else alert.trigger,
            f"{alert.posts:,}",
            duration(alert.cascade_age_s),
            _why(alert),
            f"{alert.latency_ms / 1000:.2f}s",
            alert.text or self._source_texts.get(alert.cascade_id, ""),
        )


def _why(alert: Alert) -> str:
    """The model's likeliest class is left out: beside a low risk, `false` would accuse."""
    evidence = alert.evidence
    if evidence and evidence.fact_check:
        return f"{alert.basis.replace('_', '-')}: {evidence.fact_check.label}"
    if evidence and (dispute := evidence.dispute) and dispute.deny + dispute.query:
        return f"{dispute.deny} deny, {dispute.query} query"
    return alert.reason or (_raised_by(evidence) if evidence and alert.flagged else "")


def _raised_by(evidence: AlertEvidence) -> str:
    """Each part that did at least half as much as the other."""
    words = sum(span.weight for span in evidence.spans)
    replies = sum(reply.weight for reply in evidence.replies)
    if max(words, replies) < _SLIGHT_LOG_ODDS:
        return "no one word or reply"
    if words >= 2 * replies:
        return "its wording"
    return "its replies" if replies >= 2 * words else "its wording and replies"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f}{unit}"
    return f"{seconds:.0f}s"
