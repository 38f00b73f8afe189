"""The whole pipeline in one process: one shard, and arrival time that stands still."""

import math
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.entrance import Entrance
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import (
    Answer,
    Checked,
    EncodeRequest,
    Message,
    Request,
    ScoreRequest,
    Tick,
)
from rumorwatch.pipeline.shard import Shard
from rumorwatch.pipeline.shelves import RECORD_BYTES, MemoryStore, Store
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import DEFAULT_MEMORY, Memory, Rules
from rumorwatch.stories.fact_check import FactCheck

Score = Callable[[Sequence[Request]], Sequence[Answer]]

_FINALS_AT_ONCE = 2048


class LocalPipeline:
    """If state outgrows `memory`, it goes to the store that `overflow` then makes."""

    def __init__(
        self,
        rules: Rules,
        forecast: SizeForecast,
        clock: Callable[[], int],
        memory: Memory = DEFAULT_MEMORY,
        overflow: Callable[[], Store] = MemoryStore,
    ) -> None:
        self.requests: list[ScoreRequest] = []
        """Looks that are due and not yet scored. After `close`, more come as these are scored."""
        self._encodings: list[EncodeRequest] = []
        self._unreturned: list[Alert] = []
        self._own_mail: list[Message] = []
        self.accepted = 0
        self.amended: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        untimed = replace(rules, deadline=math.inf, retention=math.inf, small_retention=math.inf)
        self._shard = Shard(ShardState(MemoryStore()), untimed, forecast, index=0, shards=1)
        self._clock, self._memory = clock, memory
        self._overflow: Callable[[], Store] | None = overflow
        self._inbox = Mailbox(1)
        self._entrance = Entrance(self._inbox, secrets.token_bytes(16))
        self._unsaved_chars = 0
        self._closing = False

    def add(self, posts: Iterable[Post]) -> None:
        now_ms = self._clock()
        for post in posts:
            self._unsaved_chars += len(post.text)
            self._entrance.admit(post, now_ms)
        self._finish_closing()
        self._handle(self._inbox.take()[0])

    def check(self, checks: Iterable[FactCheck]) -> None:
        self._finish_closing()
        self._handle(map(Checked, checks))

    def close(self) -> None:
        """End the input, which makes every cascade's final look due."""
        self._shard.close()
        self._closing = True
        self._handle([])

    def alerts(self, score: Score, limit: int | None = None) -> list[Alert]:
        """Score the oldest `limit` of the looks that are due, or all of them."""
        if limit is None:
            self._finish_closing()
        requests = self.requests[:limit]
        del self.requests[:limit]
        while self._encodings:  # first, so that the looks are matched against every claim
            encodings, self._encodings = self._encodings, []
            self._handle(score(encodings))
        if relater := self._shard.relater:
            relater.end_load()
        self._handle(score(requests) if requests else [])
        alerts, self._unreturned = self._unreturned, []
        return alerts

    @property
    def has_work(self) -> bool:
        """Whether `alerts` has anything to score or to return."""
        return bool(self.requests or self._encodings or self._unreturned)

    @property
    def state(self) -> ShardState:
        self._finish_closing()
        return self._shard.state

    def cascades(self) -> Mapping[str, Cascade]:
        return self.state.cascades

    def _finish_closing(self) -> None:
        if self._closing:
            self._closing = False
            self._handle([])

    def _handle(self, messages: Iterable[Message]) -> None:
        now_ms = self._clock()
        pack = [Tick(0, now_ms, now_ms, 0, 0, None), *messages]
        while pack:
            self._shard.handle(pack, now_ms, now_ms)
            self._collect()
            while not (self._closing and len(self.requests) >= _FINALS_AT_ONCE):
                more = self._shard.work(self._clock())
                self._collect()
                if not more:
                    self._closing = False
                    break
            if self._encodings:  # the relater's turns wait, so that all claims share one round
                return
            pack, self._own_mail = self._own_mail, []

    def _collect(self) -> None:
        outputs, state = self._shard.take_outputs(), self._shard.state
        self.requests += outputs.requests
        self._encodings += outputs.encodings
        self._own_mail += outputs.mail[0]
        self._unreturned += outputs.alerts
        self.accepted += outputs.accepted
        self.amended += outputs.amended
        self.ignored += outputs.ignored
        unsaved_bytes = 2 * self._unsaved_chars + RECORD_BYTES * state.unsaved_records
        if state.memory_bytes + unsaved_bytes > self._memory.objects:
            if self._overflow:
                state.shelves.store, self._overflow = self._overflow(), None
            state.shelves.store.write(state.take_changes())
            state.release()
            self._unsaved_chars = 0
