"""Decoding files' records, and keeping count of what became of them."""

import logging
from collections import Counter

from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.clocks import now_ms
from rumorwatch.errors import InputError
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.sources.batch import Batch, Line

_REJECTS_SHOWN = 20

log = logging.getLogger(__name__)


class Tally:
    def __init__(self, *, quiet: bool = False) -> None:
        self._rejects_shown = 0 if quiet else _REJECTS_SHOWN
        self.records = 0
        self.ignored: Counter[str] = Counter()
        self.rejected: Counter[str] = Counter()

    def posts(self, batch: Batch) -> list[Post]:
        read_ms, decode = now_ms(), formats.decode
        self.records += len(batch.lines)
        posts: list[Post] = []
        for line in batch.lines:
            try:
                if line.problem:
                    raise line.problem
                posts += decode(line.value, read_ms)
            except Ignored as ignored:
                self.ignored[ignored.reason] += 1
            except Rejected as rejected:
                posts += rejected.salvaged
                self.reject(batch.origin, line, rejected)
        return posts

    def reject(self, origin: str, line: Line, rejected: Rejected) -> None:
        self.rejected[rejected.reason] += 1
        if self.rejected.total() <= self._rejects_shown:
            cause = "".join(c if c.isprintable() else " " for c in str(rejected))
            log.warning("%s, line %d: rejected: %s", origin, line.number, cause)

    def report(self, posts: int, amendments: int) -> None:
        """Raises if nothing could be used."""
        used = f"{posts:,} posts" + (f", {amendments:,} edits and deletes" if amendments else "")
        summary = (
            f"Read {self.records:,} records: {used}, "
            f"{_count(self.ignored, 'ignored')}, {_count(self.rejected, 'rejected')}"
        )
        if not posts and not amendments:
            raise InputError(f"no usable post; a table needs a header with `id`. {summary}")
        log.info("%s", summary)


def _count(reasons: Counter[str], verb: str) -> str:
    detail = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    return f"{reasons.total():,} {verb}" + (f" ({detail})" if detail else "")
