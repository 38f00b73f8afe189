"""The alert, and the decision whether a cascade is flagged."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from rumornet.cascade.checkpoints import Trigger
from rumorwatch.pipeline.messages import Scored

Status = Literal["watching", "raised", "upheld", "retracted"]

_STATUS: dict[tuple[bool, bool], Status] = {
    (False, False): "watching",
    (False, True): "raised",
    (True, True): "upheld",
    (True, False): "retracted",
}


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    alert_id: str
    revision: int
    cascade_id: str
    trigger: Trigger
    checkpoint: float | None
    posts: int
    expected_size: int | None
    verdict: str
    confidence: float | None
    probabilities: dict[str, float] | None
    rumor_probability: float | None
    flagged: bool
    threshold: float
    status: Status
    reason: str | None
    basis: Literal["model"] = "model"
    model: str
    cascade_age_s: float
    latency_ms: int
    emitted_at: datetime


def decide(scored: Scored, was_flagged: bool, now_ms: int) -> Alert:
    look, judgement = scored.look, scored.judgement
    probabilities, flagged = judgement.probabilities, judgement.flagged(was_flagged)
    status = _STATUS[was_flagged, flagged]
    return Alert(
        alert_id=f"{look.cascade_id}:{look.revision}",
        revision=look.revision,
        cascade_id=look.cascade_id,
        trigger=look.trigger,
        checkpoint=look.checkpoint,
        posts=look.posts,
        expected_size=look.expected_size,
        verdict=judgement.verdict,
        confidence=probabilities[judgement.verdict] if probabilities else None,
        probabilities=probabilities,
        rumor_probability=1 - probabilities["non-rumor"] if probabilities else None,
        flagged=flagged,
        threshold=judgement.threshold,
        status=status,
        reason=judgement.reason or ("below_threshold" if status == "retracted" else None),
        model=judgement.model,
        cascade_age_s=look.age_ms / 1000,
        latency_ms=max(now_ms - look.due_ms, 0),
        emitted_at=datetime.fromtimestamp(now_ms / 1000, UTC),
    )
