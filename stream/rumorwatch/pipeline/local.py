"""The whole pipeline in one process: one shard, and arrival time that stands still."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.messages import Arrive, Checked, Message, Scored, ScoreRequest
from rumorwatch.pipeline.shard import Shard
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules
from rumorwatch.stories.fact_check import FactCheck

Score = Callable[[Sequence[ScoreRequest]], list[Scored]]


class LocalPipeline:
    def __init__(self, rules: Rules, forecast: SizeForecast, clock: Callable[[], int]) -> None:
        self.requests: list[ScoreRequest] = []
        """Looks that are due and not yet scored."""
        self.accepted = 0
        self.amended: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        self._shard = Shard(ShardState(), rules, forecast, index=0, shards=1)
        self._clock = clock

    def add(self, posts: Iterable[Post]) -> None:
        now_ms = self._clock()
        self._handle([Arrive(post, now_ms) for post in posts])

    def check(self, checks: Iterable[FactCheck]) -> None:
        self._handle(map(Checked, checks))

    def close(self) -> None:
        """End the input, which makes every cascade's final look due."""
        self._shard.close(self._clock())
        self._handle([])

    def alerts(self, score: Score, limit: int | None = None) -> list[Alert]:
        """Score the oldest `limit` of the looks that are due, or all of them."""
        requests = self.requests[:limit]
        del self.requests[:limit]
        return self._handle(score(requests))

    def cascades(self) -> Mapping[str, Cascade]:
        return self._shard.state.cascades

    def _handle(self, messages: Iterable[Message]) -> list[Alert]:
        now_ms, state = self._clock(), self._shard.state
        self._shard.handle(messages, now_ms, now_ms)
        state.changed_links.clear()  # there is no journal to take them
        outputs = self._shard.take_outputs()
        self.requests += outputs.requests
        self.accepted += outputs.accepted
        self.amended += outputs.amended
        self.ignored += outputs.ignored
        return outputs.alerts
