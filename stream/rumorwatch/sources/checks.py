"""A file of fact-checks or labels. Of two rows with one key, the later stands."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rumorwatch.errors import InputError
from rumorwatch.formats import feedback
from rumorwatch.formats.errors import Rejected
from rumorwatch.sources.reader import read_file
from rumorwatch.stories.fact_check import FactCheck


class CheckRow(NamedTuple):
    check: FactCheck
    story: str | None
    record: bytes


def read_checks(path: Path) -> list[CheckRow]:
    """People's findings are few and dear, so one bad row stops the run."""
    if not (rows := list(_rows(path))):
        raise InputError(f"{path} has no labels")
    return rows


def standing_labels(path: Path) -> dict[str, CheckRow]:
    """By cascade, the latest check that has not been withdrawn."""
    latest = {row.check.key: row for row in read_checks(path)}
    in_order = sorted(latest.values(), key=lambda row: row.check.version)
    return {row.check.cascade_id: row for row in in_order if row.check.cascade_id}


def _rows(path: Path) -> Iterator[CheckRow]:
    lines = (line for batch in read_file(path, "label") for line in batch.lines)
    for position, line in enumerate(lines):
        try:
            if line.problem:
                raise line.problem
            fields = feedback.parse(line.value)
            check = feedback.to_check(fields, (0, 0, position))
        except Rejected as rejected:
            no_table = not position and rejected.reason == "invalid_json"
            hint = "; a table needs a header row with the column label" if no_table else ""
            raise InputError(f"{path}, line {line.number}: {rejected}{hint}") from None
        yield CheckRow(check, None if fields.story is None else str(fields.story), line.value)
