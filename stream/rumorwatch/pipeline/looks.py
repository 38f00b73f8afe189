"""A look's two ends: the request to a scorer, and the alert that its answer becomes."""

from msgspec.structs import replace

from rumornet.cascade.checkpoints import Trigger
from rumornet.cascade.graph import Cascade
from rumornet.inference.alarm import CONCERNING
from rumorwatch.pipeline.alert import Alert, decide
from rumorwatch.pipeline.budget import Budget
from rumorwatch.pipeline.check_book import CheckBook
from rumorwatch.pipeline.lifecycle import RETRIES, Standing
from rumorwatch.pipeline.messages import Look, Scored, ScoreRequest
from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules


class Looks:
    """The caller saves the node that it passes, and sets its timer again."""

    def __init__(self, state: ShardState, rules: Rules, book: CheckBook, budget: Budget) -> None:
        self._state, self._rules, self._book, self._budget = state, rules, book, budget
        self.held_back = 0
        self.requests: list[ScoreRequest] = []
        self.alerts: list[Alert] = []
        self.first_flags: list[Alert] = []

    def take(self, cascade_id: str, node: Node, trigger: Trigger, due_ms: int) -> None:
        standing, cascade = node.standing, node.cascade
        if standing is None or cascade is None:
            return
        if not standing.revision:
            self._book.watch(cascade_id, node)
        deleted = standing.deletion_told = cascade.deleted(cascade_id)
        look = self._next_look(cascade_id, standing, cascade, trigger, due_ms)
        if trigger != "feedback":  # which may give no alert
            standing.on("went_quiet" if trigger == "final" else "looked")
        view = None if deleted else cascade.view()
        direct = None if deleted else self._book.direct(cascade_id)
        claims = self._book.claims(view.source_text) if view and not direct else []
        replies = view.all_replies() if view else {}
        shown = cascade.shown() if replies else []
        reply_ids = [shown[number - 1].id for number in replies]
        self.requests.append(
            ScoreRequest(look, view, reply_ids, direct, claims, claim_count=self._book.claim_count)
        )

    def take_last(self, cascade_id: str, standing: Standing, cascade: Cascade, joined: str) -> None:
        """At a cascade whose posts have gone to another."""
        look = self._next_look(cascade_id, standing, cascade, "final", standing.arrived_ms)
        self.requests.append(ScoreRequest(replace(look, joined=joined), None))

    def decide(self, scored: Scored, node: Node, now_ms: int) -> None:
        look, cascade = scored.look, node.cascade
        standing = node.standing or Standing("expired", 0, 0)
        if look.revision <= standing.decided_revision:
            return
        standing.decided_revision = look.revision
        if look.joined:  # which needs no model, so it cannot have failed
            scored = Scored(look, replace(scored.judgement, reason="source_missing"))
        if scored.judgement.reason == "model_error":
            scored = replace(scored, finding=scored.finding or standing.finding)
            self._plan_retry(look, standing)
        else:
            standing.failures = 0
        if look.trigger == "feedback":
            if cascade is None or scored.finding == standing.finding:
                return
            self._reopen(standing)
        alert = self._decide_within_budget(scored, standing, now_ms)
        if self._rules.include_text:
            alert = _quoting(alert, cascade or Cascade())
        self.alerts.append(alert)
        if alert.flagged and not standing.ever_flagged:
            standing.ever_flagged = True
            self.first_flags.append(alert)
        standing.flagged, standing.finding = alert.flagged, scored.finding

    def _next_look(
        self, cascade_id: str, standing: Standing, cascade: Cascade, trigger: Trigger, due_ms: int
    ) -> Look:
        standing.revision += 1
        source = cascade.source
        return Look(
            cascade_id=cascade_id,
            revision=self._state.head.revision_base + standing.revision,
            trigger=trigger,
            checkpoint=standing.progress.checkpoint if trigger == "checkpoint" else None,
            posts=cascade.size,
            expected_size=standing.progress.expected_size or None,
            age_ms=cascade.age_ms,
            due_ms=due_ms,
            source_deleted=standing.deletion_told,
            first=standing.stage == "unjudged" and trigger != "feedback",
            source_created_ms=source.created_ms if source and source.dated else None,
        )

    def _plan_retry(self, look: Look, standing: Standing) -> None:
        """Unless a later look is on its way already. Nothing stands in for a final."""
        is_latest = look.revision == self._state.head.revision_base + standing.revision
        if (is_latest or look.trigger == "final") and standing.failures < RETRIES:
            standing.failures += 1
            standing.failed_at, standing.failed_trigger = self._state.clock.now, look.trigger
            standing.on("model_failed")

    def _decide_within_budget(self, scored: Scored, standing: Standing, now_ms: int) -> Alert:
        """A cascade earns once and is charged once, and a rising threshold retracts nothing."""
        judgement, finding, budget = scored.judgement, scored.finding, self._budget
        if finding and finding.label in CONCERNING and standing.charged:
            standing.charged = False
            budget.refund()
        if not finding and judgement.budget and (risk := judgement.risk) is not None:
            if not standing.earned:
                standing.earned = True
                budget.earn(judgement.budget)
            if not standing.charged and (standing.finding or not standing.flagged):
                threshold = budget.threshold(judgement.threshold, scored.batch_bar)
                scored = replace(scored, judgement=replace(judgement, threshold=threshold))
                if risk > threshold:
                    standing.charged = True
                    budget.spend(risk)
                elif risk > judgement.threshold:
                    self.held_back += 1
        return decide(scored, standing.flagged, standing.finding, now_ms)

    def _reopen(self, standing: Standing) -> None:
        """A cascade's last alert is a final, so one that has had its final gets another at once."""
        if standing.stage == "closed":
            standing.on("revived")
            standing.active = max(standing.active, self._state.clock.now - self._rules.quiet_after)


def _quoting(alert: Alert, cascade: Cascade) -> Alert:
    """The texts are read now, so one that was deleted since the look stays out."""
    text = cascade.source.text if cascade.source else ""
    evidence = alert.evidence and alert.evidence.quoting(text, cascade.posts)
    return replace(alert, text=text, evidence=evidence)
