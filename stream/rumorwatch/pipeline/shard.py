"""One partition's share of the cascades: messages in; mail, scoring requests and alerts out.

The same state and the same messages give the same outputs, however the messages are batched and
whenever they are handled. That is why a trigger keeps its revision through a crash.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from rumornet.cascade.checkpoints import Checkpoints, Trigger
from rumornet.cascade.forecast import SizeForecast
from rumorwatch.pipeline.alert import Alert, decide
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import (
    Arrive,
    Forget,
    InputRead,
    Join,
    Landed,
    Look,
    MailRead,
    Message,
    Probe,
    Scored,
    ScoreRequest,
)
from rumorwatch.pipeline.route import Router
from rumorwatch.pipeline.state import ShardState, Watched
from rumorwatch.pipeline.timers import Timers
from rumorwatch.settings import Rules

EXPIRED_ID_RETENTION = 365 * 24 * 3600.0


@dataclass
class Outputs:
    mail: list[list[Message]] = field(default_factory=list)
    """By the shard that it is for."""
    requests: list[ScoreRequest] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    first_flags: list[Alert] = field(default_factory=list)
    accepted: int = 0
    ignored: Counter[str] = field(default_factory=Counter)


class Shard:
    def __init__(
        self, state: ShardState, rules: Rules, forecast: SizeForecast, index: int, shards: int
    ) -> None:
        self.state = state
        self._index = index
        self._mailbox = Mailbox(shards, index)
        self._router = Router(state, self._mailbox)
        self._timers = Timers(state, rules)
        self._checkpoints = Checkpoints(forecast, rules.checkpoints, rules.min_posts)
        self._outputs = Outputs()
        self._sent_ms = self._now_ms = 0
        self._handlers: dict[type, Callable[[Any], None]] = {
            Arrive: self._router.arrive,
            Join: self._router.join,
            Landed: self._router.landed,
            Forget: self._router.forget,
            Probe: self._router.probe,
            Scored: self._decide,
            InputRead: self._hear_input,
            MailRead: self._hear_shard,
        }

    def handle(self, messages: Iterable[Message], sent_ms: int, now_ms: int) -> None:
        """`sent_ms` is when the messages were sent. `now_ms` only stamps the alerts."""
        self._sent_ms, self._now_ms = sent_ms, now_ms
        for message in messages:
            self._handlers[type(message)](message)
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
                self._look(cascade_id, cascade, "final", now_ms)

    def take_outputs(self) -> Outputs:
        outputs, self._outputs = self._outputs, Outputs()
        outputs.mail = self._mailbox.take()
        outputs.accepted, self._router.accepted = self._router.accepted, 0
        outputs.ignored, self._router.ignored = self._router.ignored, Counter()
        return outputs

    def _settle(self) -> None:
        """Follow one message's effects within this shard, then review the cascades it changed."""
        local, touched = self._mailbox.local, self._router.touched
        while local:
            message = local.popleft()
            self._handlers[type(message)](message)
        while touched:
            cascade_id, cascade = touched.popitem()
            self.state.changed_cascades.add(cascade_id)
            if trigger := self._checkpoints.advance(cascade, cascade.standing.progress):
                self._look(cascade_id, cascade, trigger, cascade.standing.arrived_ms)
            self._timers.arm(cascade_id, cascade)

    def _look(self, cascade_id: str, cascade: Watched, trigger: Trigger, due_ms: int) -> None:
        standing = cascade.standing
        standing.revision += 1
        standing.looked_at = True
        standing.closed = trigger == "final"
        self._checkpoints.start_doubling(cascade, standing.progress)
        self.state.changed_cascades.add(cascade_id)
        look = Look(
            cascade_id=cascade_id,
            revision=standing.revision,
            trigger=trigger,
            checkpoint=standing.progress.checkpoint if trigger == "checkpoint" else None,
            posts=len(cascade),
            expected_size=standing.progress.expected_size or None,
            age_ms=cascade.age_ms,
            due_ms=due_ms,
        )
        self._outputs.requests.append(ScoreRequest(look, cascade.view()))

    def _decide(self, scored: Scored) -> None:
        look = scored.look
        cascade = self.state.cascades.get(look.cascade_id)
        if cascade is None:  # it expired or joined another while it was being scored
            self._outputs.alerts.append(decide(scored, False, self._now_ms))
            return
        standing = cascade.standing
        if look.revision <= standing.decided_revision:
            return
        alert = decide(scored, standing.flagged, self._now_ms)
        self._outputs.alerts.append(alert)
        if alert.flagged and not standing.ever_flagged:
            standing.ever_flagged = True
            self._outputs.first_flags.append(alert)
        standing.decided_revision, standing.flagged = look.revision, alert.flagged
        self.state.changed_cascades.add(look.cascade_id)

    def _hear_input(self, message: InputRead) -> None:
        if through_ms := self.state.clock.hear_input(message, self._sent_ms):
            self._mailbox.broadcast(MailRead(self._index, through_ms))

    def _hear_shard(self, message: MailRead) -> None:
        self.state.clock.hear_shard(message, self._sent_ms, self._mailbox.shards)
        self.run_timers()

    def run_timers(self) -> None:
        """Do all that the state's clock has made due."""
        state = self.state
        while ringing := self._timers.pop_due():
            cascade_id, due, action = ringing
            cascade = state.cascades[cascade_id]
            if action == "expire":
                self._router.expire(cascade_id)
            elif action == "stop_waiting":
                self._router.stop_waiting(cascade_id, cascade)
            else:
                overdue_ms = round((state.clock.now - due) * 1000)
                self._look(cascade_id, cascade, action, state.clock.settled_ms - overdue_ms)
                self._timers.arm(cascade_id, cascade)
            self._settle()
        horizon = state.clock.now - EXPIRED_ID_RETENTION
        while state.expired and next(iter(state.expired.values())) < horizon:
            state.changed_expired.append(state.expired.popitem(last=False)[0])
