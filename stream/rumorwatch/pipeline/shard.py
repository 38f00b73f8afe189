"""One partition's share of the cascades: messages in; mail, scoring requests and alerts out.

The same state and the same packs of messages give the same outputs, whenever they are handled and
whenever the state is saved. That is why a trigger keeps its revision through a crash.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from rumornet.cascade.checkpoints import Checkpoints, Trigger
from rumornet.cascade.forecast import SizeForecast
from rumorwatch.pipeline import chores, messages
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.arrival_clock import TIMEKEEPER
from rumorwatch.pipeline.budget import Budget
from rumorwatch.pipeline.chores import SLICE
from rumorwatch.pipeline.looks import Looks
from rumorwatch.pipeline.mailbox import Mailbox, relater_of
from rumorwatch.pipeline.messages import Message, ScoreRequest
from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.relate.relater import Relater
from rumorwatch.pipeline.route import Router
from rumorwatch.pipeline.shelves import Shelf
from rumorwatch.pipeline.source_news import SourceNews
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules
from rumorwatch.stories.story import Story

_LOOKS_PER_SLICE = 500
# After a backlog, millions of timers can fall due at once. They must take turns with the mail.
_TIMERS_PER_PACK, _TIMERS_PER_MESSAGE = 200, 4
_INTRODUCTIONS_PER_TICK = 4
_ROUNDS_TO_CLOSE = 3  # for orphans to be adopted, for cycles to be found, and for the finals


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
    encodings: list[messages.EncodeRequest] = field(default_factory=list)
    stories: list[tuple[str, Story | None]] = field(default_factory=list)
    """By id. None ends a story."""


class Shard:
    """Before each pack, `work` must be done. Between any two calls the state may be saved."""

    def __init__(
        self, state: ShardState, rules: Rules, forecast: SizeForecast, index: int, shards: int
    ) -> None:
        self.state = state
        self.clock_signs = 0
        """Counts the times that the clock moved, or had a good reason not to."""
        self._index, self._rules = index, rules
        self._mailbox = Mailbox(shards, index)
        router = self._router = Router(state, self._mailbox)
        self._checkpoints = Checkpoints(forecast, rules.checkpoints)
        budget = Budget(state.head.ledger, self._mailbox, index)
        self._looks = Looks(state, rules, self._mailbox, budget)
        self._news = SourceNews(state, self._mailbox)
        is_relater = index == relater_of(shards)
        self.relater = Relater(state, self._mailbox, rules) if is_relater else None
        self._now_ms = self._closing_rounds = 0
        self._handlers: dict[type, Callable[[Any], None]] = {
            messages.Arrive: router.arrive,
            messages.Join: router.join,
            messages.Climbed: router.climbed,
            messages.Landed: router.landed,
            messages.Forget: router.forget,
            messages.Probe: router.probe,
            messages.DeleteAccount: router.delete_account,
            messages.Scored: self._hear_scorer,
            messages.Related: self._hear_relation,
            messages.Wanted: self._hear_wanted,
            messages.Copied: self._hear_copied,
            messages.Checked: lambda _: None,
            messages.SourceCopy: lambda _: None,
            messages.Rebuilt: self._hear_rebuilt,
            messages.Spent: budget.hear,
            messages.Beat: self._hear_beat,
            messages.Tick: self._hear_tick,
            messages.Passed: self._hear_passed,
            messages.Recovering: self._hear_recovering,
            messages.RetiredInputRead: lambda _: None,
            messages.RetiredMailRead: lambda _: None,
            **(self.relater.handlers if self.relater else {}),
        }
        self._chore_slices: dict[type, Callable[[Any], list[str]]] = {
            chores.TellPosts: router.tell_shelved_posts,
            chores.DropShelf: router.drop_shelf,
            chores.DeletePostsOf: router.delete_posts,
            chores.Inherit: self._inherit,
            chores.Rearm: self._rearm,
        }
        timed = (rules.deadline, rules.quiet_after, rules.retention, rules.small_retention)
        if state.head.armed_under != (armed_under := (float(rules.min_posts), *timed)):
            state.head.armed_under = armed_under
            state.add_chore(chores.Rearm(""))

    def handle(self, pack: Sequence[Message], sent_ms: int, now_ms: int) -> None:
        """`sent_ms` is when the pack was sent. `now_ms` only stamps the alerts."""
        self._router.sent_ms, self._now_ms = sent_ms, now_ms
        handlers, local, touched = self._handlers, self._mailbox.local, self._router.touched
        head = self.state.head
        allowed = _TIMERS_PER_PACK + _TIMERS_PER_MESSAGE * len(pack)
        head.timers_allowed = max(head.timers_allowed, allowed)
        if self.relater:
            self.relater.sent_ms = sent_ms
        for message in pack:
            handlers[type(message)](message)
            if local or touched:
                self._settle()
        self._news.send_sightings(self._router.new_sources)
        self._settle()
        if self.relater:
            self.relater.finish_pack()
            self._settle()

    def work(self, now_ms: int) -> bool:
        """Do a slice of the chores, and of the timers that are due. False once mail is next."""
        state, requests = self.state, self._looks.requests
        self._now_ms = now_ms
        self._router.sent_ms = state.clock.tick.broker_ms  # the pack's own time is not saved
        if self.relater:
            self.relater.sent_ms = self._router.sent_ms
        done, most_requests = 0, len(requests) + _LOOKS_PER_SLICE
        while done < SLICE and len(requests) < most_requests:
            done += 1
            if state.chores:
                _, chore = state.chores[0]
                keys = self._chore_slices[type(chore)](chore)
                done += len(keys)
                if len(keys) < SLICE:
                    state.chores.popleft()
                else:
                    chore.after = keys[-1]
            elif state.head.timers_allowed and (timer := state.timers.pop_due(state.clock.now)):
                state.head.timers_allowed -= 1
                self._ring(*timer)
            elif self._closing_rounds:
                self._closing_rounds -= 1
                state.clock.now += self._rules.quiet_after
            else:
                return False
            self._settle()
        return True

    def close(self) -> None:
        """The input has ended, and this is the only shard: `work` gives each cascade its final."""
        self._rules = replace(self._rules, deadline=math.inf)
        self._closing_rounds, self.state.head.timers_allowed = _ROUNDS_TO_CLOSE, sys.maxsize

    def take_outputs(self) -> Outputs:
        router, looks = self._router, self._looks
        outputs = Outputs(
            *(self._mailbox.take(), looks.requests, looks.alerts, looks.first_flags),
            *(looks.held_back, router.accepted, router.amended, router.ignored),
        )
        if self.relater:
            outputs.encodings, outputs.stories = self.relater.take_outputs()
        looks.requests, looks.alerts, looks.first_flags, looks.held_back = [], [], [], 0
        router.accepted, router.amended, router.ignored = 0, Counter(), Counter()
        return outputs

    def _settle(self) -> None:
        """Follow one message's effects within this shard, and review the nodes that it changed."""
        local, router = self._mailbox.local, self._router
        touched, changed, min_posts = router.touched, self.state.changed, self._rules.min_posts
        while local or touched:
            while local:
                message = local.popleft()
                self._handlers[type(message)](message)
            while router.merged:
                self._looks.take_last(*router.merged.pop())
            while touched:
                node_id, node = touched.popitem()
                changed[node_id] = node
                if router.reworded and node_id in router.reworded:
                    self._review_source(node_id, node)
                standing, cascade = node.standing, node.cascade
                if (
                    standing
                    and cascade
                    and (cascade.size + standing.copies >= min_posts or standing.revision)
                ):
                    if standing.stage == "small":
                        standing.on("grew")
                    if due := self._checkpoints.advance(cascade, standing.progress):
                        trigger, standing.progress = due
                        self._looks.take(node_id, node, trigger, standing.arrived_ms)
                if standing and standing.copies:
                    self._news.tell_size(node_id, node, min_posts)
                self._arm(node_id, node)
                if node.told_wording is not None:
                    self._news.tell_wording(node_id, node)

    def _review_source(self, cascade_id: str, node: Node) -> None:
        self._router.reworded.discard(cascade_id)
        standing, cascade = node.standing, node.cascade
        if standing and cascade and not standing.deletion_told and cascade.deleted(cascade_id):
            self._looks.take(cascade_id, node, "delete", standing.arrived_ms)
        self._looks.tell_if_gone(cascade_id, node)

    def _arm(self, node_id: str, node: Node) -> None:
        """A new post only puts a timer off, so the timer is moved when it rings, not each time."""
        due = node.standing.next_action(self._rules)[0] if node.standing else math.inf
        if node.deleted_at is not None:
            due = min(due, node.deleted_at + self._rules.retention)
        if due < node.due:
            node.due, node.timer = due, self.state.next_serial()
            self.state.timers.add((due, node.timer, node_id))
        elif due == math.inf:  # its record will not keep the timer
            node.due, node.timer = due, 0

    def _ring(self, rung_for: float, serial: int, node_id: str) -> None:
        rules, clock, node = self._rules, self.state.clock, self.state.node(node_id)
        if node.timer != serial:
            return
        node.due, node.timer = math.inf, 0
        self._router.touched[node_id] = node
        if node.deleted_at is not None and node.deleted_at + rules.retention <= rung_for:
            node.deleted_at, node.deleted_through_ms = None, 0
        if (standing := node.standing) is None:
            return
        due, action = standing.next_action(rules)
        if due > rung_for:
            return
        if action == "expire":
            self._router.expire(node_id, node)
        elif action == "forget":
            node.standing = None
        elif action == "stop_waiting":
            too_long = standing.opened > standing.active + rules.retention  # to find its cycle
            self._router.stop_waiting(node_id, node, give_up=too_long)
        elif node.cascade:
            trigger: Trigger = standing.failed_trigger if action == "retry" else action
            if action == "retry":
                standing.on("retried")
                trigger = "deadline" if trigger == "final" else trigger  # it has revived since
            standing.progress = self._checkpoints.start_doubling(node.cascade, standing.progress)
            self._looks.take(node_id, node, trigger, min(clock.wall_ms(due), self._now_ms))

    def _rearm(self, chore: chores.Rearm) -> list[str]:
        node_ids = list(islice(self.state.saved_ids(chore.after), SLICE))
        for node_id in node_ids:
            node = self.state.node(node_id)
            if node.standing or node.deleted_at is not None:
                self._router.touched[node_id] = node
        return node_ids

    def _inherit(self, chore: chores.Inherit) -> list[str]:
        """Format 1 kept them in every shard. All but the relater just drop theirs."""
        shelf: Shelf[Any] = (
            self.state.old_checks if chore.shelf == "checks" else self.state.old_copies
        )
        some = dict(shelf.some_after(chore.after, SLICE))
        for key, kept in some.items():
            message = kept if isinstance(kept, messages.SourceCopy) else messages.Checked(kept)
            self._handlers[type(message)](message)
            del shelf[key]
        return list(some)

    def _introduce_some(self) -> None:
        """A few at each tick, so that they take little of the scorers' time."""
        state = self.state
        some = state.strangers.some_after("", _INTRODUCTIONS_PER_TICK)
        state.head.has_strangers = bool(some)
        for cascade_id, _ in some:
            self._introduce(cascade_id)

    def _introduce(self, cascade_id: str) -> None:
        """A look at a cascade that only format 1 has scored, so that the relater meets it."""
        del self.state.strangers[cascade_id]
        node = self._changing(cascade_id)
        if node.standing and node.standing.is_scored:
            self._looks.take(cascade_id, node, "feedback", self._router.sent_ms)

    def _changing(self, node_id: str) -> Node:
        node = self.state.changed[node_id] = self.state.node(node_id)
        return node

    def _hear_scorer(self, scored: messages.Scored) -> None:
        look = scored.look
        if scored.relation:
            node = self._changing(look.cascade_id)
            self._looks.decide(scored, node, self._now_ms)
            self._looks.tell_if_gone(look.cascade_id, node, look.revision)
            self._arm(look.cascade_id, node)
        elif self.relater:
            self.relater.hear_answer(scored)
        else:  # format 1's scorers answered the owner
            self._mailbox.send_to_relater(scored)

    def _hear_relation(self, related: messages.Related) -> None:
        self._looks.reconsider(related, self._changing(related.cascade_id), self._now_ms)

    def _hear_wanted(self, wanted: messages.Wanted) -> None:
        node = self._changing(wanted.cascade_id)
        self._news.start_telling_wording(wanted.cascade_id, node)
        if self.state.head.has_strangers and wanted.cascade_id in self.state.strangers:
            self._introduce(wanted.cascade_id)

    def _hear_copied(self, copied: messages.Copied) -> None:
        node = self.state.node(copied.cascade_id)
        if (standing := node.standing) and node.cascade:
            standing.copies = max(standing.copies, copied.copies)
            if standing.stage == "small":
                standing.arrived_ms = max(standing.arrived_ms, self._router.sent_ms)
            self._router.touched[copied.cascade_id] = node

    def _hear_rebuilt(self, message: messages.Rebuilt) -> None:
        self.state.head.revision_base = message.revision_base

    def _hear_beat(self, beat: messages.Beat) -> None:
        if tick := self.state.head.timekeeper.hear_beat(beat, self._router.sent_ms):
            self._mailbox.broadcast(tick)

    def _hear_passed(self, passed: messages.Passed) -> None:
        if tick := self.state.head.timekeeper.hear_shard(passed, self._mailbox.shards):
            self._mailbox.broadcast(tick)

    def _hear_tick(self, tick: messages.Tick) -> None:
        self.clock_signs += tick.settled > self.state.clock.now
        self.state.clock.hear(tick)
        if self.relater:
            self.relater.hear_tick()
        if self.state.head.has_strangers:
            self._introduce_some()
        if tick.read is not None:
            answer = messages.Passed(self._index, tick.present, tick.read)
            self._mailbox.send_to_shard(TIMEKEEPER, answer)

    def _hear_recovering(self, _: messages.Recovering) -> None:
        self.clock_signs += 1
