"""The pipeline over files, without Kafka."""

import logging
import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.clocks import now_ms
from rumorwatch.errors import InputError
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.local import LocalPipeline, Score
from rumorwatch.settings import Rules
from rumorwatch.sources import Batch

_REQUESTS_PER_BATCH = 1024
_REJECTS_SHOWN = 20

log = logging.getLogger(__name__)


class FileRun:
    def __init__(self, rules: Rules, forecast: SizeForecast) -> None:
        self._pipeline = LocalPipeline(rules, forecast, now_ms)
        self._records = 0
        self._rejected: Counter[str] = Counter()

    def alerts(self, batches: Iterable[Batch], score: Score) -> Generator[list[Alert], None, None]:
        pipeline = self._pipeline
        for batch in batches:
            pipeline.add(self._posts(batch))
            if batch.may_pause or len(pipeline.requests) >= _REQUESTS_PER_BATCH:
                yield pipeline.alerts(score)
        self._end_input()
        while pipeline.requests:
            yield pipeline.alerts(score, _REQUESTS_PER_BATCH)

    @classmethod
    def cascades(cls, batches: Iterable[Batch]) -> Mapping[str, Cascade]:
        """Route the whole input, and score nothing."""
        run = cls(Rules(min_posts=sys.maxsize), SizeForecast([], [], [], [[[1.0]]]))
        for batch in batches:
            run._pipeline.add(run._posts(batch))
        run._end_input()
        return run._pipeline.cascades()

    def _posts(self, batch: Batch) -> Iterator[Post]:
        read_ms = now_ms()
        self._records += len(batch.lines)
        for line in batch.lines:
            try:
                yield from formats.decode(line.value, read_ms)
            except Ignored as ignored:
                self._pipeline.ignored[ignored.reason] += 1
            except Rejected as rejected:
                self._rejected[rejected.reason] += 1
                if self._rejected.total() <= _REJECTS_SHOWN:
                    log.warning("%s, line %d: rejected: %s", batch.origin, line.number, rejected)

    def _end_input(self) -> None:
        pipeline = self._pipeline
        pipeline.close()
        summary = (
            f"Read {self._records:,} records: {pipeline.accepted:,} posts, "
            f"{_count(pipeline.ignored, 'ignored')}, {_count(self._rejected, 'rejected')}"
        )
        if not pipeline.accepted:
            raise InputError(f"no usable post; the input must be JSON Lines of events. {summary}")
        log.info("%s", summary)


def _count(reasons: Counter[str], verb: str) -> str:
    detail = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
    return f"{reasons.total():,} {verb}" + (f" ({detail})" if detail else "")
