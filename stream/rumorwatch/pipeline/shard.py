"""One partition's share of the cascades: messages in; mail, scoring requests and alerts out.

The same state and the same messages give the same outputs, however the messages are batched and
whenever they are handled. That is why a trigger keeps its revision through a crash.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from rumornet.cascade.checkpoints import Checkpoints
from rumornet.cascade.forecast import SizeForecast
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.budget import Budget
from rumorwatch.pipeline.check_book import CheckBook
from rumorwatch.pipeline.looks import Looks
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import (
    Arrive,
    Checked,
    Forget,
    InputRead,
    Join,
    Landed,
    MailRead,
    Message,
    Probe,
    Rebuilt,
    Scored,
    ScoreRequest,
    SourceCopy,
    Spent,
)
from rumorwatch.pipeline.route import Router
from rumorwatch.pipeline.state import ShardState, Watched
from rumorwatch.pipeline.timers import Timers
from rumorwatch.settings import Rules

_EXPIRED_ID_RETENTIONS = 52


@dataclass
class Outputs:
    mail: list[list[Message]] = field(default_factory=list)
    """By the shard that it is for."""
    requests: list[ScoreRequest] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    first_flags: list[Alert] = field(default_factory=list)
    held_back: int = 0
    """Alerts that only the false-alarm budget kept from being flagged."""
    accepted: int = 0
    amended: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)


class Shard:
    def __init__(
        self, state: ShardState, rules: Rules, forecast: SizeForecast, index: int, shards: int
    ) -> None:
        self.state = state
        self._index, self._rules = index, rules
        self._mailbox = Mailbox(shards, index)
        self._router = Router(state, self._mailbox)
        self._timers = Timers(state, rules)
        self._checkpoints = Checkpoints(forecast, rules.checkpoints)
        self._book = CheckBook(state)
        budget = Budget(state.ledger, self._mailbox, index)
        self._looks = Looks(state, rules, self._book, self._timers, budget)
        self._sent_ms = self._now_ms = 0
        self._handlers: dict[type, Callable[[Any], None]] = {
            Arrive: self._router.arrive,
            Join: self._router.join,
            Landed: self._router.landed,
            Forget: self._router.forget,
            Probe: self._router.probe,
            Scored: self._hear_scorer,
            InputRead: self._hear_input,
            MailRead: self._hear_shard,
            Checked: self._hear_check,
            SourceCopy: self._hear_copy,
            Rebuilt: self._hear_rebuilt,
            Spent: budget.hear,
        }

    def handle(self, messages: Iterable[Message], sent_ms: int, now_ms: int) -> None:
        """`sent_ms` is when the messages were sent. `now_ms` only stamps the alerts."""
        self._sent_ms, self._now_ms = sent_ms, now_ms
        handlers, local, router = self._handlers, self._mailbox.local, self._router
        touched, gone = router.touched, router.gone
        for message in messages:
            handlers[type(message)](message)
            if local or touched or gone:
                self._settle()

    def close(self, now_ms: int) -> None:
        """The input has ended, and this is the only shard: give each cascade its final look."""
        cascades = self.state.cascades
        # Orphans first. Whatever still waits after that is on or under a cycle.
        for ancestor_arrived in (False, True):
            for cascade_id in [key for key, value in cascades.items() if value.standing.waiting]:
                cascade = cascades.get(cascade_id)
                if cascade and (cascade_id in self.state.links) == ancestor_arrived:
                    self._router.stop_waiting(cascade_id, cascade)
                    self._settle()
        for cascade_id, cascade in cascades.items():
            if self._timers.next_action(cascade)[1] in ("deadline", "final"):
                self._looks.take(cascade_id, cascade, "final", now_ms)

    def take_outputs(self) -> Outputs:
        router, looks = self._router, self._looks
        outputs = Outputs(
            *(self._mailbox.take(), looks.requests, looks.alerts, looks.first_flags),
            *(looks.held_back, router.accepted, router.amended, router.ignored),
        )
        looks.requests, looks.alerts, looks.first_flags, looks.held_back = [], [], [], 0
        router.accepted, router.amended, router.ignored = 0, Counter(), Counter()
        return outputs

    def run_timers(self) -> None:
        """Do all that the state's clock has made due."""
        state = self.state
        while ringing := self._timers.pop_due():
            cascade_id, due, action = ringing
            cascade = state.cascades[cascade_id]
            standing = cascade.standing
            if action == "expire":
                self._router.expire(cascade_id)
            elif action == "stop_waiting":
                self._router.stop_waiting(cascade_id, cascade)
            else:
                standing.progress = self._checkpoints.start_doubling(cascade, standing.progress)
                overdue_ms = round((state.clock.now - due) * 1000)
                self._looks.take(cascade_id, cascade, action, state.clock.settled_ms - overdue_ms)
                self._timers.arm(cascade_id, cascade)
            self._settle()
        state.deleted.drop_before(state.clock.now - self._rules.retention)
        state.expired.drop_before(state.clock.now - _EXPIRED_ID_RETENTIONS * self._rules.retention)

    def _settle(self) -> None:
        """Follow one message's effects within this shard, then review the cascades it changed."""
        local, router = self._mailbox.local, self._router
        while local:
            message = local.popleft()
            self._handlers[type(message)](message)
        touched = router.touched
        while touched:
            cascade_id, cascade = touched.popitem()
            standing = cascade.standing
            self.state.changed_cascades.add(cascade_id)
            if router.reworded:
                self._review_texts(cascade_id, cascade)
            if cascade.size >= self._rules.min_posts and (
                due := self._checkpoints.advance(cascade, standing.progress)
            ):
                trigger, standing.progress = due
                self._looks.take(cascade_id, cascade, trigger, standing.arrived_ms)
            self._timers.arm(cascade_id, cascade)
            if cascade_id in self._book.by_cascade:
                self._share_source(cascade_id)
        while router.gone:
            post_id = router.gone.pop()
            if post_id not in self.state.cascades:
                self._book.watch(post_id, None)
            if post_id in self.state.source_copies and self._mailbox.is_home(post_id):
                self._share_source(post_id)

    def _review_texts(self, cascade_id: str, cascade: Watched) -> None:
        standing = cascade.standing
        self._router.reworded.discard(cascade_id)
        if standing.revision:
            self._book.watch(cascade_id, cascade)
            if cascade.deleted(cascade_id) and not standing.deletion_told:
                self._looks.take(cascade_id, cascade, "delete", standing.arrived_ms)

    def _hear_scorer(self, scored: Scored) -> None:
        self._looks.decide(scored, self._now_ms)

    def _hear_input(self, message: InputRead) -> None:
        if through_ms := self.state.clock.hear_input(message, self._sent_ms):
            self._mailbox.broadcast(MailRead(self._index, through_ms))

    def _hear_shard(self, message: MailRead) -> None:
        self.state.clock.hear_shard(message, self._sent_ms, self._mailbox.shards)
        self.run_timers()

    def _hear_check(self, message: Checked) -> None:
        check, old = message.check, self.state.checks.get(message.check.key)
        self._looks.review(self._book.add(check), self._sent_ms)
        for cascade_id in (old and old.cascade_id, check.cascade_id):
            if cascade_id and self._mailbox.is_home(cascade_id):
                self._share_source(cascade_id)

    def _hear_copy(self, copy: SourceCopy) -> None:
        self._looks.review(self._book.add_copy(copy), self._sent_ms)

    def _share_source(self, cascade_id: str) -> None:
        if copy := self._book.next_copy(cascade_id):
            self._hear_copy(copy)
            self._mailbox.broadcast(copy)

    def _hear_rebuilt(self, message: Rebuilt) -> None:
        self.state.revision_base = message.revision_base
