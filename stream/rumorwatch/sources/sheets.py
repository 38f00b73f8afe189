"""A sheet of labelled posts that came without their spread: a text and a label in each row."""

import logging
from pathlib import Path
from typing import Any

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.corpora.labelled import LabelledCascade
from rumorwatch.errors import InputError
from rumorwatch.formats import names, rows
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.times import epoch_ms
from rumorwatch.sources.checks import LabelMap, labelled_rows, mapped_label
from rumorwatch.sources.columns import SHEET, Columns
from rumorwatch.sources.reader import read_file

log = logging.getLogger(__name__)


class _Row(msgspec.Struct):
    text: str | None = None
    label: str | bool | int | None = None
    story: str | int | None = None
    created_at: str | float | None = None


def read_sheet(
    path: Path, label_map: LabelMap, columns: Columns | None = None
) -> list[LabelledCascade]:
    """Rows are named by their place, since two sheets often number theirs alike."""

    def parse(record: bytes, position: int, _: bool) -> LabelledCascade | None:
        fields = msgspec.convert(parse_json(record), dict[str, Any])
        usual = names.values(fields, found := names.sources(fields))
        given = "created_at" in fields
        fields |= {"text": rows.text_of(usual, found), "created_at": rows.time_of(usual)}
        row = msgspec.convert(fields, _Row)
        if row.label is None or not (text := kept_text(row.text)):
            return None
        try:
            at_ms = epoch_ms(row.created_at or 0)
        except ValueError:
            if given:
                raise
            at_ms = 0  # a lone post needs no time, so a `date` that we only guessed at may be bad
        source = Post(f"{path}:{position}", at_ms, text=text)
        story = None if row.story is None else str(row.story)
        return LabelledCascade.lone(source, mapped_label(row.label, label_map), "sheet", story)

    read = list(labelled_rows(read_file(path, SHEET, columns or Columns()), parse))
    if not (cascades := [cascade for cascade in read if cascade]):
        raise InputError(f"no row of {path} has a text and a label; events need --labels FILE")
    if left_out := len(read) - len(cascades):
        log.warning(
            "%s rows of %s lack a text or a label; they are left out", f"{left_out:,}", path
        )
    return cascades
