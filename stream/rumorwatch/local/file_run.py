"""The pipeline over files, without Kafka."""

import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from functools import partial

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.clocks import now_ms
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.local import LocalPipeline, Score
from rumorwatch.pipeline.relate.review_queue import ReviewQueue
from rumorwatch.settings import DEFAULT_MEMORY, Memory, Rules
from rumorwatch.sources.batch import Batch
from rumorwatch.sources.mistakes import warn_of_unknown_ids
from rumorwatch.sources.tally import Tally
from rumorwatch.storage.disk import temporary_store
from rumorwatch.stories.fact_check import FactCheck

_POSTS_PER_STEP = 2000
_REQUESTS_PER_BATCH = 1024


class FileRun:
    def __init__(
        self,
        rules: Rules,
        forecast: SizeForecast,
        checks: Iterable[FactCheck] = (),
        memory: Memory = DEFAULT_MEMORY,
    ) -> None:
        self.pipeline = LocalPipeline(
            rules, forecast, now_ms, memory, partial(temporary_store, memory)
        )
        self._checks = list(checks)
        self.pipeline.check(self._checks)
        self.tally = Tally()

    def alerts(
        self, batches: Iterable[Batch], score: Score, *, may_be_empty: bool = False
    ) -> Generator[list[Alert]]:
        """If a file breaks off, the error comes after the alerts of what was read."""
        yield from self.add(batches, score)
        self.pipeline.close()
        yield from self.due(score)
        if self.tally.records or not may_be_empty:
            self._report()
            warn_of_unknown_ids(self._unknown_ids(), "the input")
        self.tally.check_whole()

    def add(self, batches: Iterable[Batch], score: Score) -> Iterator[list[Alert]]:
        """Looks may be left due, to be scored with later ones."""
        for posts, may_pause in self._steps(batches):
            self.pipeline.add(posts)
            if may_pause or len(self.pipeline.requests) >= _REQUESTS_PER_BATCH:
                yield from self.due(score)

    def due(self, score: Score) -> Iterator[list[Alert]]:
        while self.pipeline.has_work:
            yield self.pipeline.alerts(score, _REQUESTS_PER_BATCH)

    @classmethod
    def cascades(cls, batches: Iterable[Batch]) -> Mapping[str, Cascade]:
        """Route the whole input, and score nothing."""
        run = cls(Rules(min_posts=sys.maxsize), SizeForecast([], [], [], [[[1.0]]]))
        for posts, _ in run._steps(batches):
            run.pipeline.add(posts)
        run.pipeline.close()
        run._report()
        return run.pipeline.cascades()

    def _steps(self, batches: Iterable[Batch]) -> Iterator[tuple[list[Post], bool]]:
        """A look sees all of its step's posts. Steps of one size give the same alerts whatever the
        layout, the compression and the number of files."""
        waiting: list[Post] = []
        for batch in batches:
            waiting += self.tally.posts(batch)
            whole = len(waiting) - len(waiting) % _POSTS_PER_STEP
            for start in range(0, whole, _POSTS_PER_STEP):
                yield waiting[start : start + _POSTS_PER_STEP], False
            del waiting[:whole]
            if batch.may_pause:
                yield waiting, True
                waiting = []
        yield waiting, False

    def _unknown_ids(self) -> set[str]:
        cascade_ids = {check.cascade_id for check in self._checks if check.cascade_id}
        story_ids = {check.story_id for check in self._checks if check.story_id}
        if story_ids:
            queue = ReviewQueue(self.pipeline.state)
            story_ids = {story_id for story_id in story_ids if not queue.row(story_id)}
        cascades = self.pipeline.cascades()
        return story_ids | {key for key in cascade_ids if key not in cascades}

    def _report(self) -> None:
        self.tally.ignored += self.pipeline.ignored
        self.tally.report(self.pipeline.accepted, self.pipeline.amended.total())
