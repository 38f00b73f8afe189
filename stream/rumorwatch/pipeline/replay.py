"""One cascade through a shard, with each post arriving at its own time."""

import math
from collections.abc import Sequence

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.post import Post
from rumornet.cascade.replay import LiveLook
from rumorwatch.pipeline.messages import Arrive
from rumorwatch.pipeline.shard import Shard
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules

_RULES = Rules(retention=math.inf, small_retention=math.inf)


def replay(posts: Sequence[Post], forecast: SizeForecast) -> list[LiveLook]:
    """`posts` is the source, then the responses in time order."""
    shard = Shard(ShardState(MemoryStore()), _RULES, forecast, index=0, shards=1)
    clock = shard.state.clock
    for post in posts:
        clock.now = max(clock.now, (post.created_ms - posts[0].created_ms) / 1000)
        _finish_work(shard)
        shard.handle([Arrive(post, 0)], 0, 0)
    shard.close()
    _finish_work(shard)
    requests = shard.take_outputs().requests
    return [LiveLook(r.look.trigger, r.look.checkpoint, r.view) for r in requests if r.view]


def _finish_work(shard: Shard) -> None:
    while shard.work(0):
        pass
