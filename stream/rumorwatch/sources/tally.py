"""Decoding files' records, and keeping count of what became of them."""

import logging
from collections import Counter

from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.clocks import now_ms
from rumorwatch.errors import InputError
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.json_text import parse_json
from rumorwatch.sources.batch import Batch, Line, listed, printable
from rumorwatch.sources.gaps import Gaps

_SHOWN = 20

log = logging.getLogger(__name__)


class Tally:
    def __init__(self, *, quiet: bool = False) -> None:
        self._shown = 0 if quiet else _SHOWN
        self.records = 0
        self.ignored: Counter[str] = Counter()
        self.rejected: Counter[str] = Counter()
        self.gaps = Gaps()
        self._failures: list[str] = []
        self._first_reject = ""

    def posts(self, batch: Batch) -> list[Post]:
        read_ms, decode = now_ms(), formats.decode
        self.records += len(batch.lines)
        posts: list[Post] = []
        for line in batch.lines:
            try:
                if line.problem:
                    raise line.problem
                found = decode(line.value, read_ms)
            except Ignored as ignored:
                self.ignored[ignored.reason] += 1
                continue
            except Rejected as rejected:
                found = list(rejected.salvaged)
                self.reject(batch.origin, line, rejected)
            posts += found
            for post in found:
                kind = post.kind
                if kind == "post" or not post.dated or not (kind == "retweet" or post.text):
                    self.gaps.note(batch, line, post)
        if batch.failure:
            self._failures.append(printable(batch.failure))
            if 1 < len(self._failures) <= self._shown:  # the first ends the run, as its error
                log.warning("%s", self._failures[-1])
        return posts

    def reject(self, origin: str, line: Line, rejected: Rejected) -> None:
        self.rejected[rejected.reason] += 1
        if self.rejected.total() <= self._shown:
            place = f"{origin}, line {line.number}"
            log.warning("%s", printable(f"{place}: rejected: {rejected}"))
            self._first_reject = self._first_reject or printable(
                f"{place}: {rejected}{_keys(line, rejected)}"
            )

    def report(self, posts: int, amendments: int) -> None:
        """Raises if a file could not be read to its end, or if nothing could be used."""
        used = f"{posts:,} posts" + (f", {amendments:,} edits and deletes" if amendments else "")
        summary = (
            f"Read {self.records:,} records: {used}, "
            f"{_count(self.ignored, 'ignored')}, {_count(self.rejected, 'rejected')}"
        )
        self.gaps.warn()
        if posts or amendments:
            log.info("%s", summary)
        self.check_whole()
        if not posts and not amendments:
            cause = f". The first reject is {self._first_reject}" if self._first_reject else ""
            raise InputError(f"no usable post. {summary}{cause}")

    def check_whole(self) -> None:
        """Raises once for the files that could not be read to their end."""
        failures, self._failures = self._failures, []
        if failures:
            others = f" ({len(failures) - 1:,} more could not be read)" if failures[1:] else ""
            raise InputError(failures[0] + others)


def _keys(line: Line, rejected: Rejected) -> str:
    if rejected.reason != "unknown_format" or not line.value.lstrip().startswith(b"{"):
        return ""
    return f"; name its id with --column id=NAME. Its keys are {listed(parse_json(line.value))}"


def _count(reasons: Counter[str], verb: str) -> str:
    detail = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    return f"{reasons.total():,} {verb}" + (f" ({detail})" if detail else "")
