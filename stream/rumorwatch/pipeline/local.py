"""The whole pipeline in one process: one shard, and arrival time that stands still."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.cascade.view import CascadeView
from rumornet.inference.judgement import Judgement
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.messages import Arrive, Scored, ScoreRequest
from rumorwatch.pipeline.shard import Shard
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules

Score = Callable[[Sequence[CascadeView | None]], list[Judgement]]


class LocalPipeline:
    def __init__(self, rules: Rules, forecast: SizeForecast, clock: Callable[[], int]) -> None:
        self.requests: list[ScoreRequest] = []
        """Looks that are due and not yet scored."""
        self.accepted = 0
        self.ignored: Counter[str] = Counter()
        self._shard = Shard(ShardState(), rules, forecast, index=0, shards=1)
        self._clock = clock

    def add(self, posts: Iterable[Post]) -> None:
        now_ms = self._clock()
        self._shard.handle((Arrive(post, now_ms) for post in posts), now_ms, now_ms)
        self._collect()

    def close(self) -> None:
        """End the input, which makes every cascade's final look due."""
        self._shard.close(self._clock())
        self._collect()

    def alerts(self, score: Score, limit: int | None = None) -> list[Alert]:
        """Score the oldest `limit` of the looks that are due, or all of them."""
        requests = self.requests[:limit]
        del self.requests[:limit]
        judgements = score([request.view for request in requests])
        scored = [Scored(r.look, j) for r, j in zip(requests, judgements, strict=True)]
        now_ms = self._clock()
        self._shard.handle(scored, now_ms, now_ms)
        return self._shard.take_outputs().alerts

    def cascades(self) -> Mapping[str, Cascade]:
        return self._shard.state.cascades

    def _collect(self) -> None:
        outputs = self._shard.take_outputs()
        self.requests += outputs.requests
        self.accepted += outputs.accepted
        self.ignored += outputs.ignored
