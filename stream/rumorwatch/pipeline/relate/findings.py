"""Which check decides a source, and which is only near it."""

from msgspec.structs import replace

from rumornet.inference.alarm import CONCERNING
from rumornet.matching.following import follows
from rumornet.matching.vectors import stacked
from rumorwatch.pipeline.relate.check_desk import CheckDesk
from rumorwatch.pipeline.relate.sources import Source
from rumorwatch.stories.fact_check import Finding


def findings(
    desk: CheckDesk, cascade_id: str, source: Source
) -> tuple[Finding | None, Finding | None]:
    """A check of the cascade comes first. Clearing its story does not undo a match to a hoax."""
    if check := desk.dossiers.of_cascade(cascade_id):
        return check.finding("fact_check", cascade_id), None
    claim = desk.claims.get(source.claim_key) if source.claim_key else None
    near = claim.finding if claim else None
    matched = replace(near, confidence=source.confidence) if near and source.confidence else None
    of_story = _of_story(desk, cascade_id, source)
    if (
        of_story
        and source.follows_lead
        and (of_story.label in CONCERNING or not (matched and matched.label in CONCERNING))
    ):
        return of_story, None
    if of_story and matched and not source.follows_lead and _is_leads_text(desk, matched, of_story):
        matched = None  # the stricter test of a member has just refused that very claim
    return (matched, None) if matched else (None, of_story or near)


def _is_leads_text(desk: CheckDesk, matched: Finding, of_story: Finding) -> bool:
    lead = desk.dossiers.cascades.get(of_story.cascade_id or "")
    return matched.key == of_story.key and not matched.claim and bool(lead and lead.text)


def _of_story(desk: CheckDesk, cascade_id: str, source: Source) -> Finding | None:
    """Also sets `follows_lead`, which stays as it was once the lead's text has been erased."""
    story_id = desk.stories.story_of(cascade_id)
    if not story_id or not (check := desk.dossiers.of_story(story_id)):
        source.follows_lead = False
        return None
    if not (lead_id := desk.dossiers.stories[story_id].lead_id):
        return None
    lead_text, lesson = desk.dossiers.cascades[lead_id].text, desk.lessons.get(lead_id)
    if desk.dossiers.spares_members(check):
        source.follows_lead = False
    elif cascade_id == lead_id:
        source.follows_lead = True
    elif lead_text and (meaning := source.meaning):
        vectors = stacked([meaning.vector, lesson.vector]) if lesson else None
        source.follows_lead = follows(meaning.text, lead_text, vectors, meaning.debunk_chance)
    return check.finding("fact_check", lead_id)
