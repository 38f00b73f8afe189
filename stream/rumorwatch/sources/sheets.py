"""A sheet of labelled posts that came without their spread: a text and a label in each row."""

import logging
from pathlib import Path

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.corpora.labelled import LabelledCascade
from rumorwatch.errors import InputError
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.times import epoch_ms
from rumorwatch.sources.checks import LabelMap, labelled_rows, mapped_label

log = logging.getLogger(__name__)


class _Row(msgspec.Struct):
    text: str | None = None
    label: str | bool | int | None = None
    story: str | int | None = None
    created_at: str | float | None = None


def read_sheet(path: Path, label_map: LabelMap) -> list[LabelledCascade]:
    """Rows are named by their place, since two sheets often number theirs alike."""

    def parse(record: bytes, position: int) -> LabelledCascade | None:
        row = msgspec.convert(parse_json(record), _Row)
        if row.label is None or not (text := kept_text(row.text)):
            return None
        source = Post(f"{path}:{position}", epoch_ms(row.created_at or 0), text=text)
        story = None if row.story is None else str(row.story)
        return LabelledCascade.lone(source, mapped_label(row.label, label_map), "sheet", story)

    rows = list(labelled_rows(path, parse))
    if not (cascades := [cascade for cascade in rows if cascade]):
        raise InputError(f"no row of {path} has a text and a label; events need --labels FILE")
    if left_out := len(rows) - len(cascades):
        log.warning(
            "%s rows of %s lack a text or a label; they are left out", f"{left_out:,}", path
        )
    return cascades
