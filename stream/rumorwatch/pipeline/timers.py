"""The next thing that will happen to each cascade if no more posts come."""

import heapq
from typing import Literal

from rumorwatch.pipeline.state import ShardState, Watched
from rumorwatch.settings import Rules

Action = Literal["stop_waiting", "deadline", "final", "expire"]


class Timers:
    """A new post only puts a cascade's timer off, so it is moved when it rings, not each time."""

    def __init__(self, state: ShardState, rules: Rules) -> None:
        self._state = state
        self._rules = rules
        # Early enough for an adopted cascade's descendants to join it before it is scored.
        self._patience = min(rules.deadline, rules.quiet_after) / 2
        self._armed: list[tuple[float, str]] = []
        for cascade_id, cascade in state.cascades.items():
            self.arm(cascade_id, cascade)

    def next_action(self, cascade: Watched) -> tuple[float, Action]:
        standing, rules = cascade.standing, self._rules
        if standing.waiting:
            if standing.opened > standing.active + rules.retention:  # a cycle too long to find
                return standing.opened, "expire"
            return standing.opened + self._patience, "stop_waiting"
        if cascade.size < rules.min_posts:
            return standing.active + rules.small_retention, "expire"
        if standing.closed:
            return standing.active + rules.retention, "expire"
        quiet, deadline = standing.active + rules.quiet_after, standing.opened + rules.deadline
        if not standing.looked_at and deadline < quiet:
            return max(deadline, standing.active), "deadline"
        return quiet, "final"

    def arm(self, cascade_id: str, cascade: Watched) -> None:
        due, _ = self.next_action(cascade)
        if due < cascade.armed_for:
            cascade.armed_for = due
            heapq.heappush(self._armed, (due, cascade_id))

    def pop_due(self) -> tuple[str, float, Action] | None:
        """The earliest action that is due. Arm its cascade again after taking it."""
        while self._armed and self._armed[0][0] <= self._state.clock.now:
            armed_for, cascade_id = heapq.heappop(self._armed)
            cascade = self._state.cascades.get(cascade_id)
            if cascade is not None and cascade.armed_for == armed_for:
                cascade.armed_for = float("inf")
                due, action = self.next_action(cascade)
                if due <= armed_for:
                    return cascade_id, due, action
                self.arm(cascade_id, cascade)
        return None
