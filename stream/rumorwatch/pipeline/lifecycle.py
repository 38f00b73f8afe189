"""A cascade's life: its stages, what moves it between them, and what it waits for in each.

Posts that hang from an id which has not come are `waiting`. They become a cascade when the source
comes, or when patience runs out. From there the usual path is `small`, `unjudged`, `watched`,
`closed`, `expired`. If the missing id turns out to be a reply, the posts go back to `waiting`, and
are `joined` to that reply's cascade.

A cascade that has had a look can end in only two ways: from `closed`, which a final look leads to,
or as `joined`, which takes a final look of its own. So no flag is left up without a last word.
"""

from typing import Literal

import msgspec

from rumornet.cascade.checkpoints import Progress, Trigger
from rumorwatch.pipeline.messages import Scored
from rumorwatch.settings import Rules
from rumorwatch.stories.fact_check import Finding
from rumorwatch.stories.relation import Relation

Stage = Literal["waiting", "small", "unjudged", "watched", "failed", "closed", "joined", "expired"]
Event = Literal[
    "adopted",  # its source came, or it has waited long enough
    "grew",  # to --min-posts, with its near-copies
    "source_came",  # so that an abstention for want of it was no verdict
    "looked",  # at a checkpoint, a doubling, the deadline or a delete
    "went_quiet",
    "revived",  # by a post
    "model_failed",
    "retried",
    "head_is_a_reply",
    "head_landed",  # in another cascade
    "posts_parked",
    "aged_out",
]
Action = Literal["stop_waiting", "deadline", "final", "retry", "expire", "forget"]

TRANSITIONS: dict[Stage, dict[Event, Stage]] = {
    "waiting": {"adopted": "small", "head_landed": "joined"},
    "small": {"grew": "unjudged", "aged_out": "expired", "head_is_a_reply": "waiting"},
    "unjudged": {"looked": "watched", "went_quiet": "closed", "head_is_a_reply": "waiting"},
    "watched": {
        "went_quiet": "closed",
        "model_failed": "failed",
        "source_came": "unjudged",
        "head_is_a_reply": "waiting",
    },
    "failed": {
        "retried": "watched",
        "looked": "watched",
        "went_quiet": "closed",
        "source_came": "unjudged",
        "head_is_a_reply": "waiting",
    },
    "closed": {
        "revived": "watched",
        "looked": "watched",
        "model_failed": "failed",
        "source_came": "unjudged",
        "aged_out": "expired",
        "head_is_a_reply": "waiting",
    },
    "joined": {"posts_parked": "waiting"},
    "expired": {},
}
"""An event that a stage does not list leaves it as it is."""

RETRIES = 5
_FIRST_RETRY_S = 5.0
_RETRY_GROWTH = 4
_ENDED_ID_RETENTIONS = 52


class Standing(msgspec.Struct, array_like=True, gc=False):
    """What has happened to a cascade, apart from its posts. If it had looks, this outlives them.

    Stored by position: add fields at the end, with a default. Times are arrival times.
    """

    stage: Stage
    opened: float
    active: float
    arrived_ms: int = 0
    revision: int = 0
    progress: Progress = Progress()
    decided_revision: int = 0
    earned: bool = False
    """It has added its share to the false-alarm budget."""
    flagged: bool = False
    ever_flagged: bool = False
    charged: bool = False
    """Its flag was taken from that budget, and no check has confirmed it."""
    finding: Finding | None = None
    """The fact-check behind its latest alert."""
    deletion_told: bool = False
    failures: int = 0
    """Of the model, one after another."""
    failed_at: float = 0.0
    failed_trigger: Trigger = "final"
    last: Scored | None = None
    """The answer behind its latest alert, so that a check needs no new one."""
    relation: Relation | None = None
    """The latest that the relater has sent."""
    copies: int = 0
    """The posts that the cascades of its source's near-copies are known to have."""
    told_posts: int = 1
    """What the relater counts it as, among those copies."""

    @property
    def is_scored(self) -> bool:
        """It has had a look, and is a cascade of its own."""
        return bool(self.revision) and self.stage in ("unjudged", "watched", "failed", "closed")

    def on(self, event: Event) -> None:
        self.stage = TRANSITIONS[self.stage].get(event, self.stage)

    def next_action(self, rules: Rules) -> tuple[float, Action]:
        """What happens if no more posts come, and when."""
        stage, active = self.stage, self.active
        if stage == "small":
            return active + rules.small_retention, "expire"
        if stage == "waiting":
            # Early enough for an adopted cascade's descendants to join it before it is scored.
            return self.opened + min(rules.deadline, rules.quiet_after) / 2, "stop_waiting"
        if stage == "closed":
            return active + rules.retention, "expire"
        if stage in ("joined", "expired"):
            return active + (1 + _ENDED_ID_RETENTIONS) * rules.retention, "forget"
        quiet = active + rules.quiet_after
        if stage == "failed":
            pause = _FIRST_RETRY_S * _RETRY_GROWTH ** (self.failures - 1)
            retry = self.failed_at + min(pause, rules.quiet_after)
            return retry, "retry" if retry < quiet else "final"
        if stage == "unjudged" and (deadline := self.opened + rules.deadline) < quiet:
            return max(deadline, active), "deadline"
        return quiet, "final"
