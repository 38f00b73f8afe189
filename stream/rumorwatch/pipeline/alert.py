"""The alert, and the decision whether a cascade is flagged."""

from datetime import datetime, timedelta
from typing import Literal

import msgspec

from rumornet.cascade.checkpoints import Trigger
from rumornet.inference.alarm import CONCERNING
from rumornet.inference.judgement import Judgement, lowest_flagged
from rumorwatch.clocks import EPOCH, as_time
from rumorwatch.pipeline.evidence import Evidence
from rumorwatch.pipeline.messages import Scored
from rumorwatch.stories.fact_check import Finding, Label
from rumorwatch.stories.relation import UNRELATED

Status = Literal["watching", "raised", "upheld", "retracted"]
Basis = Literal["model", "fact_check", "match"]

_STATUS: dict[tuple[bool, bool], Status] = {
    (False, False): "watching",
    (False, True): "raised",
    (True, True): "upheld",
    (True, False): "retracted",
}


class Citation(msgspec.Struct, frozen=True):
    """A fact-check that a verdict rests on, or that is near."""

    id: str
    label: Label
    reference: str | None
    claim: str | None = None
    cascade_id: str | None = None
    story_id: str | None = None


class AlertEvidence(Evidence, frozen=True):
    fact_check: Citation | None = None


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """One scoring of one cascade."""

    schema: int = 1
    alert_id: str
    revision: int
    cascade_id: str
    story_id: str | None = None
    trigger: Trigger
    checkpoint: float | None
    posts: int
    expected_size: int | None
    verdict: str
    confidence: float | None
    probabilities: dict[str, float] | None
    rumor_probability: float | None
    risk: float | None = None
    flagged: bool
    threshold: float
    status: Status
    reason: str | None
    joined: str | None = None
    basis: Basis
    evidence: AlertEvidence | None
    possible_match: Citation | None = None
    model: str
    screened: bool = False
    source_created_at: datetime | None = None
    cascade_age_s: float
    latency_ms: int
    emitted_at: datetime
    text: str | msgspec.UnsetType = msgspec.UNSET


def decide(scored: Scored, was_flagged: bool, had: Finding | None, now_ms: int) -> Alert:
    """`was_flagged` and `had` are the flag and the fact-check of the cascade's last alert."""
    look, judgement, finding = scored.look, scored.judgement, scored.finding
    relation = scored.relation or UNRELATED
    cleared_by: str | None
    if finding:
        judgement = _overridden(judgement, finding)
        flagged, cleared_by = finding.label in CONCERNING, "fact_check"
    elif judgement.reason == "model_error":
        flagged, cleared_by = was_flagged, None
    elif had:  # the flag was not the model's, so the model does not hold on to it
        flagged, cleared_by = (
            passes(scored.risk, judgement.threshold, False),
            "fact_check_withdrawn",
        )
    else:
        flagged, cleared_by = (
            passes(scored.risk, judgement.threshold, was_flagged),
            "below_threshold",
        )
    reason = "joined" if look.joined else judgement.reason
    probabilities, status = judgement.probabilities, _STATUS[was_flagged, flagged]
    evidence = None
    if (found := scored.evidence) and finding:  # the model's reasons are not this verdict's
        evidence = AlertEvidence([], [], found.spread, None, _cited(finding))
    elif found and flagged:
        evidence = AlertEvidence(found.spans, found.replies, found.spread, found.dispute)
    return Alert(
        alert_id=f"{look.cascade_id}:{look.revision}",
        revision=look.revision,
        cascade_id=look.cascade_id,
        story_id=relation.story_id,
        trigger=look.trigger,
        checkpoint=look.checkpoint,
        posts=look.posts,
        expected_size=look.expected_size,
        verdict=judgement.verdict,
        confidence=probabilities[judgement.verdict] if probabilities else None,
        probabilities=probabilities,
        rumor_probability=1 - probabilities["non-rumor"] if probabilities else None,
        risk=scored.risk,
        flagged=flagged,
        threshold=judgement.threshold,
        status=status,
        reason=reason or (cleared_by if status == "retracted" else None),
        joined=look.joined,
        basis=finding.basis if finding else "model",
        evidence=evidence,
        possible_match=_cited(relation.possible),
        model=judgement.model,
        screened=judgement.screened,
        source_created_at=as_time(look.source_created_ms),
        cascade_age_s=look.age_ms / 1000,
        latency_ms=max(now_ms - look.due_ms, 0),
        emitted_at=EPOCH + timedelta(milliseconds=now_ms),
    )


def passes(risk: float | None, threshold: float, was_flagged: bool) -> bool:
    return risk is not None and risk > (lowest_flagged(threshold) if was_flagged else threshold)


def _cited(finding: Finding | None) -> Citation | None:
    if finding is None:
        return None
    checked = (finding.claim, finding.cascade_id, finding.story_id)
    return Citation(finding.key, finding.label, finding.reference, *checked)


def _overridden(judgement: Judgement, finding: Finding) -> Judgement:
    """The check's label gets its confidence, and the other classes share the rest evenly."""
    classes = judgement.classes
    # Where the model lacks the label, its first class clears a flag and its last raises one.
    nearest = classes[-1] if finding.label in CONCERNING else classes[0]
    verdict = finding.label if finding.label in classes else nearest
    probabilities = dict.fromkeys(classes, (1 - finding.confidence) / (len(classes) - 1))
    probabilities[verdict] = finding.confidence
    return Judgement(judgement.model, classes, judgement.threshold, probabilities)
