"""A look's two ends: the request to a scorer, and the alert that its answer becomes."""

from msgspec.structs import replace

from rumornet.cascade.checkpoints import Trigger
from rumornet.cascade.graph import Cascade
from rumornet.inference.alarm import CONCERNING
from rumorwatch.pipeline.alert import Alert, decide, passes
from rumorwatch.pipeline.budget import Budget
from rumorwatch.pipeline.lifecycle import RETRIES, Standing
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Flagged, Gone, Look, Related, Scored, ScoreRequest
from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules
from rumorwatch.stories.relation import UNRELATED, Relation, same_finding

_NOTABLE_RISK = 0.02


class Looks:
    """The caller saves the node that it passes, and sets its timer again."""

    def __init__(self, state: ShardState, rules: Rules, mailbox: Mailbox, budget: Budget) -> None:
        self._state, self._rules, self._mailbox, self._budget = state, rules, mailbox, budget
        self.held_back = 0
        self.requests: list[ScoreRequest] = []
        self.alerts: list[Alert] = []
        self.first_flags: list[Alert] = []

    def take(self, cascade_id: str, node: Node, trigger: Trigger, due_ms: int) -> None:
        standing, cascade = node.standing, node.cascade
        if standing is None or cascade is None:
            return
        deleted = standing.deletion_told = cascade.deleted(cascade_id)
        look = self._next_look(cascade_id, standing, cascade, trigger, due_ms)
        if trigger != "feedback":  # which may give no alert
            standing.on("went_quiet" if trigger == "final" else "looked")
        view = None if deleted else cascade.view()
        replies = view.all_replies() if view else {}
        shown = cascade.shown() if replies else []
        reply_ids = [shown[number - 1].id for number in replies]
        self.requests.append(ScoreRequest(look, view, reply_ids))

    def take_last(self, cascade_id: str, standing: Standing, cascade: Cascade, joined: str) -> None:
        """At a cascade whose posts have gone to another."""
        look = self._next_look(cascade_id, standing, cascade, "final", standing.arrived_ms)
        self.requests.append(ScoreRequest(replace(look, joined=joined), None))

    def decide(self, scored: Scored, node: Node, now_ms: int) -> None:
        look, relation = scored.look, scored.relation or UNRELATED
        standing = node.standing or Standing("expired", 0, 0)
        if look.revision <= standing.decided_revision:  # a repeat, whose relation may be new
            self.reconsider(Related(look.cascade_id, relation, now_ms), node, now_ms)
            return
        standing.decided_revision = look.revision
        scored = replace(scored, relation=_hear(relation, standing))
        if look.joined:  # which needs no model, so it cannot have failed
            scored = Scored(look, replace(scored.judgement, reason="source_missing"))
        if scored.judgement.reason == "model_error":
            self._plan_retry(look, standing)
        else:
            standing.failures = 0
        if look.trigger != "feedback":
            self._alert(scored, standing, node, now_ms)
        elif node.cascade and _is_news(scored, standing):
            self._alert_feedback(scored, standing, node, now_ms)
        elif node.cascade:
            standing.last = scored
            self._tell_flag(look, standing.flagged)

    def reconsider(self, related: Related, node: Node, now_ms: int) -> None:
        """Decide the last answer again, with a new relation. A look under way will do instead."""
        standing, cascade = node.standing, node.cascade
        if not standing or not cascade or standing.deletion_told:
            return
        relation, last = _hear(related.relation, standing), standing.last
        if not last or not standing.is_scored:
            return
        if not _is_news(scored := replace(last, relation=relation, batch_bar=0), standing):
            return
        if not self._awaited(standing):
            scored.look = self._repeat(last.look, standing, "feedback", related.due_ms)
            self._alert_feedback(scored, standing, node, now_ms)
        elif self._state.clock.now > standing.active + 2 * self._rules.quiet_after:
            self.take(
                related.cascade_id, node, "feedback", related.due_ms
            )  # Kafka may have lost it

    def tell_if_gone(self, cascade_id: str, node: Node, revision: int = 0) -> None:
        """The relater must then let go of the source. `revision` is of a look that it has seen."""
        if node.cascade is None or node.cascade.deleted(cascade_id):
            latest = self._latest_revision(node.standing) if node.standing else 0
            self._mailbox.send_to_relater(Gone(cascade_id, max(latest, revision)))
            if node.standing:
                node.standing.last = node.standing.relation = None

    def _alert_feedback(self, scored: Scored, standing: Standing, node: Node, now_ms: int) -> None:
        """A cascade's last alert is a final, so one that has had its final gets another at once."""
        self._alert(scored, standing, node, now_ms)
        if standing.stage == "closed" and not self._awaited(standing):
            look = self._repeat(scored.look, standing, "final", scored.look.due_ms)
            self._alert(replace(scored, look=look), standing, node, now_ms)

    def _alert(self, scored: Scored, standing: Standing, node: Node, now_ms: int) -> None:
        alert = self._decide_within_budget(scored, standing, now_ms)
        if self._rules.include_text:
            alert = _quoting(alert, node.cascade or Cascade())
        self.alerts.append(alert)
        if alert.flagged and not standing.ever_flagged:
            standing.ever_flagged = True
            self.first_flags.append(alert)
        if alert.flagged or standing.flagged:
            self._tell_flag(scored.look, alert.flagged)
        standing.flagged, standing.finding, standing.last = alert.flagged, scored.finding, scored

    def _tell_flag(self, look: Look, flagged: bool) -> None:
        self._mailbox.send_to_relater(Flagged(look.cascade_id, look.revision, flagged))

    def _latest_revision(self, standing: Standing) -> int:
        return self._state.head.revision_base + standing.revision

    def _awaited(self, standing: Standing) -> bool:
        """Whether a look is under way. An alert made now would outrank its own."""
        return self._latest_revision(standing) > standing.decided_revision

    def _repeat(self, look: Look, standing: Standing, trigger: Trigger, due_ms: int) -> Look:
        standing.revision += 1
        revision = standing.decided_revision = self._latest_revision(standing)
        return replace(look, revision=revision, trigger=trigger, checkpoint=None, due_ms=due_ms)

    def _next_look(
        self, cascade_id: str, standing: Standing, cascade: Cascade, trigger: Trigger, due_ms: int
    ) -> Look:
        standing.revision += 1
        source = cascade.source
        return Look(
            cascade_id=cascade_id,
            revision=self._latest_revision(standing),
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
        is_latest = look.revision == self._latest_revision(standing)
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
        if not finding and judgement.budget and (risk := scored.risk) is not None:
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


def _hear(relation: Relation, standing: Standing) -> Relation:
    """Returns the relation that stands."""
    if not standing.relation or relation.serial >= standing.relation.serial:
        had = standing.finding
        if relation.provisional and not relation.finding and had and had.basis == "match":
            relation = replace(relation, finding=had, possible=None)
        standing.relation = relation
    return standing.relation


def _is_news(scored: Scored, standing: Standing) -> bool:
    """Whether it differs enough from the cascade's latest alert to be worth another."""
    last, relation = standing.last, scored.relation or UNRELATED
    told = (last and last.relation) or UNRELATED
    if not (
        same_finding(relation.finding, standing.finding)
        and same_finding(relation.possible, told.possible)
    ):
        return True
    if relation.shift == told.shift or (risk := scored.risk) is None:
        return False
    told_risk, threshold = replace(scored, relation=told).risk or 0, scored.judgement.threshold
    crossed = passes(risk, threshold, standing.flagged) != passes(
        told_risk, threshold, standing.flagged
    )
    return crossed or not relation.shift or abs(risk - told_risk) >= _NOTABLE_RISK


def _quoting(alert: Alert, cascade: Cascade) -> Alert:
    """The texts are read now, so one that was deleted since the look stays out."""
    text = cascade.source.text if cascade.source else ""
    evidence = alert.evidence and alert.evidence.quoting(text, cascade.posts)
    return replace(alert, text=text, evidence=evidence)
