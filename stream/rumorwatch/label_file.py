"""The user's labels: a CSV, TSV or JSON Lines file of `cascade_id`, `label` and maybe `story`."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from rumornet.training.labels import FOUR_CLASSES, TWO_CLASSES
from rumorwatch.errors import InputError

_LABELS = sorted({*FOUR_CLASSES, *TWO_CLASSES})
_ROUNDED_ID = re.compile(r"\d[.,]?\d*E\+\d+", re.IGNORECASE)


class Label(NamedTuple):
    label: str
    story: str | None


def read_labels(path: Path) -> dict[str, Label]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path} as UTF-8 text: {error}") from error
    is_json = next((line for line in lines if line.strip()), "").lstrip().startswith("{")
    labels: dict[str, Label] = {}
    for number, row in _json_rows(lines, path) if is_json else _table_rows(lines, path):
        try:
            cascade_id, label = _parse(row)
            if labels.setdefault(cascade_id, label).label != label.label:
                raise ValueError(f"cascade {cascade_id!r} already has another label")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return labels


def _parse(row: dict[str, Any]) -> tuple[str, Label]:
    cascade_id, label, story = (
        "" if row.get(name) is None else str(row[name]).strip()
        for name in ("cascade_id", "label", "story")
    )
    if not cascade_id:
        raise ValueError("there is no cascade_id")
    if isinstance(row["cascade_id"], float) or _ROUNDED_ID.fullmatch(cascade_id):
        raise ValueError(f"the id {cascade_id} was rounded; save the column as text")
    known = re.sub(r"^non[ _]?r", "non-r", label.lower().replace("rumour", "rumor"))
    if known not in _LABELS:
        raise ValueError(f"unknown label {label!r}; use one of {', '.join(_LABELS)}")
    return cascade_id, Label(known, story or None)


def _json_rows(lines: list[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, msgspec.json.decode(line, type=dict[str, Any])
            except msgspec.DecodeError as error:
                raise InputError(f"{path}, line {number}: {error}") from None


def _table_rows(lines: list[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header may follow a title, and tells which separator the file uses."""
    for start, line in enumerate(lines[:20], 1):
        for separator in ",;\t|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), []
            )
            names = [re.sub(r"[ -]", "_", cell.strip().lower()) for cell in cells]
            if "cascade_id" in names and "label" in names:
                rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
                try:
                    for cells in rows:
                        if any(map(str.strip, cells)):
                            yield start + rows.line_num, dict(zip(names, cells, strict=False))
                except csv.Error as error:
                    raise InputError(f"{path}, line {start + rows.line_num}: {error}") from None
                return
    raise InputError(f"{path} has no header row with the columns cascade_id and label")
