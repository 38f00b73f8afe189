"""A file of fact-checks or labels. Of two rows with one key, the later stands."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rumorwatch.errors import InputError
from rumorwatch.formats import feedback
from rumorwatch.formats.errors import Rejected
from rumorwatch.settings import CheckFiles
from rumorwatch.sources.batch import Batch, printable
from rumorwatch.sources.columns import CHECKS, Columns
from rumorwatch.sources.published_checks import Importer, has_notes
from rumorwatch.sources.reader import read_file
from rumorwatch.stories.fact_check import FactCheck, Label

LabelMap = Mapping[str, Label]
"""From a user's own labels, in lower case, to ours."""


class CheckRow(NamedTuple):
    check: FactCheck
    story: str | None
    record: bytes


def read_checks(
    path: Path,
    label_map: LabelMap | None = None,
    columns: Columns | None = None,
    importer: Importer | None = None,
) -> list[CheckRow]:
    """Ours, ClaimReview, Google's Fact Check API or Community Notes."""
    importer = importer or Importer()
    if has_notes(path):
        batches = importer.notes(path)
    else:
        batches = importer.converted(read_file(path, CHECKS, columns or Columns()))
    rows = checks_in(batches, label_map)
    if not importer.report_skipped(str(path)) and not rows:
        raise InputError(f"{path} has no labels")
    return rows


def read_check_files(files: CheckFiles, columns: Columns) -> list[CheckRow]:
    importer = Importer(files.ratings, files.note_status)
    return read_checks(files.checks, None, columns, importer) if files.checks else []


def checks_in(batches: Iterable[Batch], label_map: LabelMap | None = None) -> list[CheckRow]:
    """A row whose label is blank has not been reviewed yet, and is left out."""

    def parse(record: bytes, position: int, is_table: bool) -> CheckRow | None:
        fields = feedback.parse(record)
        if is_table if fields.label is None else not str(fields.label).strip():
            return None
        if label_map is not None and fields.label is not None and not feedback.withdraws(fields):
            fields = replace(fields, label=mapped_label(fields.label, label_map))
        check = feedback.to_check(fields, (0, 0, position))
        return CheckRow(check, None if fields.story is None else str(fields.story), record)

    return [row for row in labelled_rows(batches, parse) if row]


def standing_labels(
    path: Path, label_map: LabelMap | None = None, columns: Columns | None = None
) -> dict[str, CheckRow]:
    """By cascade, the latest check that has not been withdrawn."""
    latest = {row.check.key: row for row in read_checks(path, label_map, columns)}
    in_order = sorted(latest.values(), key=lambda row: row.check.version)
    by_cascade = {row.check.cascade_id: row for row in in_order if row.check.cascade_id}
    return {cascade_id: row for cascade_id, row in by_cascade.items() if row.check.label}


def mapped_label(spelling: str | int, label_map: LabelMap) -> Label:
    name = str(spelling).strip()
    try:
        return label_map.get(name.lower().removesuffix(".0")) or feedback.parse_label(name)
    except ValueError as error:
        raise ValueError(f"{error}, or say which it means with --map-label") from None


def labelled_rows[Row](
    batches: Iterable[Batch], parse: Callable[[bytes, int, bool], Row]
) -> Iterator[Row]:
    """People's findings are few and dear, so one bad row stops the run."""
    positions = count()
    for batch in batches:
        for line in batch.lines:
            try:
                if line.problem:
                    raise line.problem
                yield parse(line.value, next(positions), batch.is_table)
            except (Rejected, ValueError) as error:
                raise InputError(
                    printable(f"{batch.origin}, line {line.number}: {error}")
                ) from None
        if batch.failure:
            raise InputError(printable(batch.failure))
