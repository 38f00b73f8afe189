"""The pipeline over files, without Kafka."""

import sys
from collections.abc import Generator, Iterable, Mapping

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumorwatch.clocks import now_ms
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.local import LocalPipeline, Score
from rumorwatch.settings import Rules
from rumorwatch.sources.batch import Batch
from rumorwatch.sources.tally import Tally
from rumorwatch.stories.fact_check import FactCheck

_REQUESTS_PER_BATCH = 1024


class FileRun:
    def __init__(
        self, rules: Rules, forecast: SizeForecast, checks: Iterable[FactCheck] = ()
    ) -> None:
        self.pipeline = LocalPipeline(rules, forecast, now_ms)
        self.pipeline.check(checks)
        self._tally = Tally()

    def alerts(self, batches: Iterable[Batch], score: Score) -> Generator[list[Alert], None, None]:
        pipeline = self.pipeline
        for batch in batches:
            pipeline.add(self._tally.posts(batch))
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
            run.pipeline.add(run._tally.posts(batch))
        run._end_input()
        return run.pipeline.cascades()

    def _end_input(self) -> None:
        self.pipeline.close()
        self._tally.ignored += self.pipeline.ignored
        self._tally.report(self.pipeline.accepted, self.pipeline.amended.total())
