"""The review queue, and a dry run's hits, on standard output."""

from collections.abc import Sequence

from rumorwatch.local.display import TablePrinter
from rumorwatch.pipeline.relate.review_queue import QueueRow
from rumorwatch.pipeline.relate.trial import Hit

_QUEUE_ROW = "{:<16} {:>4} {:>8} {:>7} {:>7}  {:<24} {}"
_HIT_ROW = "{:<14} {:<10} {:<20} {:<24} {}"


def show_queue(rows: Sequence[QueueRow]) -> None:
    """A row's text and link have lines of their own, to leave them the terminal's width."""
    table = TablePrinter()
    table.print(
        _QUEUE_ROW.format("story", "risk", "cascades", "posts", "an hour", "why", "reviewed"),
        "bold",
    )
    for row in rows:
        cells = (
            row.story_id,
            "" if row.risk is None else f"{row.risk:.0%}",
            *(f"{row.cascades:,}", f"{row.posts:,}"),
            "" if row.posts_per_hour is None else f"{row.posts_per_hour:,.0f}",
            *(row.why, "yes" if row.reviewed else "no"),
        )
        table.print(_QUEUE_ROW.format(*cells), "red" if row.flagged else "")
        for line in filter(None, (row.text, row.link)):
            table.print(f"    {line}", "dim")


def show_hits(hits: Sequence[Hit]) -> None:
    table = TablePrinter()
    table.print(_HIT_ROW.format("effect", "label", "cascade", "check", "text"), "bold")
    for cascade_id, effect, check, text in hits:
        table.print(_HIT_ROW.format(effect, check.label, cascade_id, check.key, text), "")
