"""Saying what a reading may have missed: texts, times and parents under unknown names."""

import logging
from collections import Counter
from contextlib import suppress
from typing import Any

from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.formats import connect, names, rows
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.ids import is_null
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.posts import Gap
from rumorwatch.sources.batch import Batch, Line, listed, printable

_LOOKED_AT_PER_FILE = 500
_MAX_NAMES = 200
_ADVICE: dict[Gap, tuple[str, str]] = {
    "text": ("text", "A source without one gets no verdict"),
    "time": ("created_at", "Without times, checkpoints and the speed of spread are lost"),
}

log = logging.getLogger(__name__)


class Gaps:
    def __init__(self) -> None:
        self.counts: Counter[Gap] = Counter()
        self._places: dict[str, str] = {}
        self._unused: dict[str, dict[str, None]] = {"text": {}, "time": {}, "parent": {}}
        self._warned: set[str] = set()
        self._origin, self._looks_left = "", 0

    def note(self, batch: Batch, line: Line, post: Post) -> None:
        """Of a post that has a gap, or that was read as a source."""
        found = formats.gaps(post)
        self.counts.update(found)
        if batch.origin != self._origin:
            self._origin, self._looks_left = batch.origin, _LOOKED_AT_PER_FILE
        if not self._looks_left and all(gap in self._places for gap in found):
            return
        self._looks_left = max(self._looks_left - 1, 0)
        unused = _unused(line)
        for gap in found:
            self._keep(gap, [*batch.unused, *unused], batch, line)
        if post.kind == "post" and (parents := [k for k, v in unused.items() if _is_parent(k, v)]):
            self._keep("parent", parents, batch, line)

    def _keep(self, what: str, columns: list[str], batch: Batch, line: Line) -> None:
        self._places.setdefault(what, printable(f"{batch.origin}, line {line.number}"))
        if len(self._unused[what]) < _MAX_NAMES:
            self._unused[what] |= dict.fromkeys(columns)

    def warn(self) -> None:
        """Once of each kind."""
        for gap, count in self.counts.items():
            if gap in self._warned:
                continue
            field, cost = _ADVICE[gap]
            hint = ""
            if unused := self._unused[gap]:
                hint = f" Not used: {listed(unused)}. If one holds it, give --column {field}=NAME."
            posts = f"{count:,} posts have" if count > 1 else "1 post has"
            log.warning("%s no %s (first at %s). %s.%s", posts, gap, self._places[gap], cost, hint)
        if (parents := self._unused["parent"]) and "parent" not in self._warned:
            log.warning(
                "Posts were read as sources, but unused columns look like their parents: %s (first "
                "at %s). If one is, give --column parent_id=NAME.",
                listed(parents),
                self._places["parent"],
            )
        self._warned.update(self._places)


def _unused(line: Line) -> dict[str, Any]:
    """Nothing of a platform's own format, whose decoder knows all of its fields."""
    with suppress(Rejected):
        record = connect.unwrap(parse_json(line.value))
        if isinstance(record, dict) and formats.reader_of(record) is rows:
            return {key: record[key] for key in names.unused(record)}
    return {}


def _is_parent(name: str, value: Any) -> bool:
    if is_null(value) or isinstance(value, bool) or not names.looks_like_a_parent(name):
        return False
    if isinstance(value, list) or str(value).startswith("["):  # twint's `reply_to` lists people
        return "referenc" in names.letters(name) and str(value) != "[]"
    return str(value).lower() not in ("0", "-1", "true", "false")
