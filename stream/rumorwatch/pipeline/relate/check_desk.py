"""From checks to what they give: a claim for others to match, and a lesson for similar cascades."""

from msgspec.structs import replace

from rumornet.inference.alarm import CONCERNING
from rumornet.matching.traces import trace_of
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Encoded, SourceCopy, Wanted, Worded
from rumorwatch.pipeline.relate.claims import Claim, Claims
from rumorwatch.pipeline.relate.dossiers import CascadeDossier, Dossier, Dossiers
from rumorwatch.pipeline.relate.leads import lead_of
from rumorwatch.pipeline.relate.lessons import Lesson, Lessons
from rumorwatch.pipeline.relate.sources import Source
from rumorwatch.pipeline.relate.story_book import StoryBook
from rumorwatch.pipeline.shelves import Shelf
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.fact_check import FactCheck


class CheckDesk:
    def __init__(self, state: ShardState, mailbox: Mailbox, sources: Shelf[Source]) -> None:
        self._agenda, self._send, self._sources = state.head.relating, mailbox.send, sources
        self.dossiers = Dossiers(state.shelves)
        self.claims, self.lessons = Claims(state), Lessons(state.shelves)
        self.stories = StoryBook(state, self.dossiers)
        self.needs_round = False
        """Something has changed for sources that no check names. The caller clears it."""

    def file(self, check: FactCheck) -> list[str]:
        """Returns the cascades that it, or the check that it replaces, names."""
        filed = self.dossiers.file(check)
        if filed and not check.target:
            self._put_claim(check, None, CascadeDossier(), None)
        named = []
        for each in reversed(filed):
            if each.story_id:
                self._file_story(each.story_id)
            elif each.cascade_id and each.cascade_id not in named:
                named.append(each.cascade_id)
                dossier = self.dossiers.cascades[each.cascade_id]
                dossier.awaits_wording |= each is check and bool(check.label)
                self.dossiers.cascades[each.cascade_id] = dossier
                self._derive(each.cascade_id)
                self._send(each.cascade_id, Wanted(each.cascade_id))
        return named

    def hear_wording(self, worded: Worded) -> None:
        dossier = self.dossiers.cascades.get(worded.cascade_id)
        if dossier and worded.serial > dossier.serial:
            dossier.serial = worded.serial
            self._reword(worded.cascade_id, dossier, worded.text)

    def hear_old_copy(self, copy: SourceCopy) -> None:
        """It counts only until the cascade's owner has been heard, which may no longer have it."""
        dossier = self.dossiers.cascades.get(copy.cascade_id)
        if dossier and not dossier.serial:
            self._reword(copy.cascade_id, dossier, copy.text)

    def hear_vectors(self, encoded: Encoded) -> None:
        self.needs_round |= self.claims.hear(encoded)

    def meet(self, cascade_id: str) -> None:
        """A source has been scored anew. A check of it, or of its story, may have come first."""
        story_id = self.stories.story_of(cascade_id)
        if (
            story_id
            and self.dossiers.of_story(story_id)
            and not self.dossiers.stories[story_id].lead_id
        ):
            self._file_story(story_id)
        elif cascade_id in self.dossiers.cascades:
            self._derive(cascade_id)

    def _reword(self, cascade_id: str, dossier: CascadeDossier, text: str) -> None:
        """An edit counts as a delete, or the author could choose what the check applies to."""
        if text and (dossier.awaits_wording or not (dossier.text or dossier.trace)):
            dossier.text, dossier.trace = text, None
        elif dossier.text not in ("", text):
            dossier.text, dossier.trace = "", trace_of(dossier.text)
        dossier.awaits_wording = False
        self.dossiers.cascades[cascade_id] = dossier
        self._derive(cascade_id, may_take_text=False)

    def _file_story(self, story_id: str) -> None:
        dossiers, story = self.dossiers, self.dossiers.stories[story_id]
        tellings, stands = self.stories.tellings(story_id), bool(dossiers.standing(story))
        if stands and tellings and not story.lead_id:
            story.lead_id, story.lead_debunks = lead_of(tellings, self._sources)
            lead = dossiers.cascades.get(story.lead_id) or CascadeDossier()
            lead.story_ids.append(story_id)
            dossiers.stories[story_id], dossiers.cascades[story.lead_id] = story, lead
        if lead_id := story.lead_id:
            self._derive(lead_id)
            if not stands:
                lead, story.lead_id = dossiers.cascades[lead_id], None
                lead.story_ids.remove(story_id)
                dossiers.stories[story_id], dossiers.cascades[lead_id] = story, lead
        else:
            standing = dossiers.standing(story)
            for check in dossiers.checks(story):
                stood = check if check in standing else replace(check, label=None)
                self._put_claim(stood, None, CascadeDossier(), None)
        if tellings:
            self.stories.retell(story_id, at_once=True)
            self.needs_round = True

    def _derive(self, cascade_id: str, *, may_take_text: bool = True) -> None:
        """Bring the claims and the lesson that rest on this cascade into line with its checks."""
        dossiers = self.dossiers
        dossier, source = dossiers.cascades[cascade_id], self._sources.get(cascade_id)
        every: list[Dossier] = [*(dossiers.stories[key] for key in dossier.story_ids), dossier]
        standing = [check for each in every for check in dossiers.standing(each)]
        if not standing:
            dossier.text, dossier.trace = "", None
        elif may_take_text and source and source.meaning and not (dossier.text or dossier.trace):
            dossier.text, dossier.awaits_wording = source.meaning.text, True
            self._send(cascade_id, Wanted(cascade_id))  # so that a delete reaches this copy
        dossiers.cascades[cascade_id] = dossier
        for check in (check for each in every for check in dossiers.checks(each)):
            stood = check if check in standing else replace(check, label=None)
            worded = CascadeDossier() if dossiers.spares_members(check) else dossier
            self._put_claim(stood, cascade_id, worded, source)
        teaching = [check for check in standing if not dossiers.spares_members(check)]
        self._put_lesson(cascade_id, teaching[-1] if teaching else None, source)

    def _put_claim(
        self,
        check: FactCheck,
        subject_id: str | None,
        dossier: CascadeDossier,
        source: Source | None,
    ) -> None:
        claim, text = None, check.text or dossier.text
        if check.covers_claim and (finding := check.finding("match", subject_id)):
            meaning = source.meaning if source else None
            if text:
                claim = Claim(
                    finding, text, meaning.vector if meaning and meaning.text == text else None
                )
            elif dossier.trace:
                claim = Claim(finding, trace=dossier.trace)
        self.needs_round |= self.claims.put(check.key, claim)

    def _put_lesson(self, cascade_id: str, check: FactCheck | None, source: Source | None) -> None:
        lesson = None
        if check:
            concerning = check.label in CONCERNING
            if old := self.lessons.get(cascade_id):
                lesson = replace(old, concerning=concerning)
            elif source and source.meaning and source.model_risk is not None:
                lesson = Lesson(source.meaning.vector, source.model_risk, concerning)
        if self.lessons.put(cascade_id, lesson):
            self.needs_round = self._agenda.reviews_changed = True
