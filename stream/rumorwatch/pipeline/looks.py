"""A look's two ends: the request to a scorer, and the alert that its answer becomes."""

from collections.abc import Iterable

from msgspec.structs import replace

from rumornet.cascade.checkpoints import Trigger
from rumornet.inference.alarm import CONCERNING
from rumorwatch.pipeline.alert import Alert, decide
from rumorwatch.pipeline.budget import Budget
from rumorwatch.pipeline.check_book import CheckBook
from rumorwatch.pipeline.messages import Look, Scored, ScoreRequest
from rumorwatch.pipeline.state import ShardState, Standing, Watched
from rumorwatch.pipeline.timers import Timers
from rumorwatch.settings import Rules


class Looks:
    def __init__(
        self, state: ShardState, rules: Rules, book: CheckBook, timers: Timers, budget: Budget
    ) -> None:
        self._state, self._rules, self._book, self._timers = state, rules, book, timers
        self._budget = budget
        self.held_back = 0
        self.requests: list[ScoreRequest] = []
        self.alerts: list[Alert] = []
        self.first_flags: list[Alert] = []

    def take(self, cascade_id: str, cascade: Watched, trigger: Trigger, due_ms: int) -> None:
        standing = cascade.standing
        if not standing.revision:
            self._book.watch(cascade_id, cascade)
        standing.revision += 1
        if trigger != "feedback":  # which may give no alert
            standing.looked_at = True
            standing.closed = trigger == "final"
        deleted = standing.deletion_told = cascade.deleted(cascade_id)
        self._state.changed_cascades.add(cascade_id)
        look = Look(
            cascade_id=cascade_id,
            revision=self._state.revision_base + standing.revision,
            trigger=trigger,
            checkpoint=standing.progress.checkpoint if trigger == "checkpoint" else None,
            posts=cascade.size,
            expected_size=standing.progress.expected_size or None,
            age_ms=cascade.age_ms,
            due_ms=due_ms,
            source_deleted=deleted,
        )
        view = None if deleted else cascade.view()
        direct = None if deleted else self._book.direct(cascade_id)
        claims = self._book.claims(view.source_text) if view and not direct else []
        replies = view.all_replies() if view else {}
        shown = cascade.shown() if replies else []
        reply_ids = [shown[node - 1].id for node in replies]
        self.requests.append(ScoreRequest(look, view, reply_ids, direct, claims))

    def review(self, cascade_ids: Iterable[str], due_ms: int) -> None:
        """Look again at cascades that a fact-check may bear on."""
        for cascade_id in sorted(cascade_ids):
            cascade = self._state.cascades.get(cascade_id)
            if cascade and cascade.size >= self._rules.min_posts and not cascade.standing.waiting:
                self.take(cascade_id, cascade, "feedback", due_ms)

    def decide(self, scored: Scored, now_ms: int) -> None:
        look, state = scored.look, self._state
        cascade = state.cascades.get(look.cascade_id)
        if cascade is None:  # it expired or joined another while it was being scored
            if look.trigger != "feedback":
                self.alerts.append(self._decide_within_budget(scored, Standing(0, 0), now_ms))
            return
        standing = cascade.standing
        if look.revision <= standing.decided_revision:
            return
        standing.decided_revision = look.revision
        state.changed_cascades.add(look.cascade_id)
        if look.trigger == "feedback":
            if scored.finding == standing.finding:
                return
            self._reopen(look.cascade_id, cascade)
        alert = self._decide_within_budget(scored, standing, now_ms)
        if self._rules.include_text:
            alert = _quoting(alert, cascade)
        self.alerts.append(alert)
        if alert.flagged and not standing.ever_flagged:
            standing.ever_flagged = True
            self.first_flags.append(alert)
        standing.flagged, standing.finding = alert.flagged, scored.finding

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

    def _reopen(self, cascade_id: str, cascade: Watched) -> None:
        """A cascade's last alert is a final, so one that has had its final gets another at once."""
        standing = cascade.standing
        if standing.closed:
            standing.closed = False
            standing.active = max(standing.active, self._state.clock.now - self._rules.quiet_after)
            self._timers.arm(cascade_id, cascade)


def _quoting(alert: Alert, cascade: Watched) -> Alert:
    """The texts are read now, so one that was deleted since the look stays out."""
    text = cascade.source.text if cascade.source else ""
    evidence = alert.evidence and alert.evidence.quoting(text, cascade.posts)
    return replace(alert, text=text, evidence=evidence)
