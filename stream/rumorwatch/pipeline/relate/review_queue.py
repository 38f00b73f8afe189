"""The stories in the order in which to review them, read from the relater's state."""

import math
from collections.abc import Iterator
from itertools import islice

import msgspec

from rumornet.inference.alarm import CONCERNING
from rumornet.matching.vectors import stacked
from rumorwatch.pipeline.relate.dossiers import Dossiers
from rumorwatch.pipeline.relate.leads import Lead, lead_of
from rumorwatch.pipeline.relate.lessons import Lessons
from rumorwatch.pipeline.relate.sources import Source, open_sources
from rumorwatch.pipeline.relate.story_book import StoryBook
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.links import link_to
from rumorwatch.stories.story import Story, Telling, largest

ROWS = 50
_TEACHING_EVERY = 5
_MOST_TEACHING = 10
_LEAST_SPAN_H = 1 / 60
_DEBUNK = "reads as a debunk"


class QueueRow(Story, frozen=True, kw_only=True):
    """A story's record, with what a moderator needs. The text is its lead's."""

    lead_id: str
    text: str
    link: str | None
    posts_per_hour: float | None
    why: str
    reviewed: bool


class Member(msgspec.Struct, frozen=True):
    cascade_id: str
    text: str
    link: str | None
    telling: Telling


class ReviewQueue:
    """It changes nothing, and does not index the claims."""

    def __init__(self, state: ShardState) -> None:
        self._sources, self._dossiers = open_sources(state.shelves), Dossiers(state.shelves)
        self._book, self._lessons = StoryBook(state, self._dossiers), Lessons(state.shelves)
        self._revision = state.head.revision_base + state.head.serial

    def rows(self, limit: int | None = ROWS) -> list[QueueRow]:
        """By risk and reach, those that were reviewed last. Every fifth would teach the most."""
        rows = list(filter(None, map(self.row, self._book.story_ids())))
        rows.sort(key=lambda row: (row.reviewed, -_urgency(row), row.story_id))
        return list(islice(_merged(rows, self._teaching(rows)), limit))

    def row(self, story_id: str) -> QueueRow | None:
        if (story := self._book.record(story_id, self._revision)) is None:
            return None
        tellings = self._book.tellings(story_id)
        lead_id, debunks = self._lead(story_id, tellings)
        lead = self._member(lead_id, tellings[lead_id])
        check = self._dossiers.of_story(story_id) or self._dossiers.of_cascade(lead_id)
        rate = None
        if story.first_seen and story.last_seen:
            hours = (story.last_seen - story.first_seen).total_seconds() / 3600
            rate = round(story.posts / max(hours, _LEAST_SPAN_H), 1)
        flags = sum(telling.flagged for telling in tellings.values())
        return QueueRow(
            **msgspec.structs.asdict(story),
            lead_id=lead_id,
            text=lead.text,
            link=lead.link,
            posts_per_hour=rate,
            why=f"reviewed: {check.label}"
            if check
            else _why(story, flags, self._source(lead_id), debunks),
            reviewed=check is not None,
        )

    def members(self, story_id: str, count: int) -> list[Member]:
        """The largest first."""
        tellings = self._book.tellings(story_id)
        return [self._member(key, tellings[key]) for key in largest(tellings, count)]

    def _member(self, cascade_id: str, telling: Telling) -> Member:
        meaning, link = self._source(cascade_id).meaning, link_to(cascade_id, telling.first_ms)
        return Member(cascade_id, meaning.text if meaning else "", link, telling)

    def _lead(self, story_id: str, tellings: dict[str, Telling]) -> Lead:
        """A verdict fixes it, for as long as it stays in the story."""
        dossier = self._dossiers.stories.get(story_id)
        if dossier and dossier.lead_id in tellings:
            return Lead(dossier.lead_id, dossier.lead_debunks)
        return lead_of(tellings, self._sources)

    def _source(self, cascade_id: str) -> Source:
        return self._sources.get(cascade_id) or Source()

    def _teaching(self, rows: list[QueueRow]) -> list[QueueRow]:
        known = [
            (row, source.meaning.vector, source.model_risk)
            for row in rows
            if not row.label and not row.reviewed and row.why != _DEBUNK
            for source in [self._source(row.lead_id)]
            if source.meaning and source.model_risk is not None
        ]
        vectors, risks = stacked(each[1] for each in known), [each[2] for each in known]
        lessons = self._lessons.reviews.lessons(vectors, risks)
        order = sorted(range(len(known)), key=lambda at: -lessons[at])
        return [known[at][0] for at in order[: 2 * _TEACHING_EVERY * _MOST_TEACHING]]


def _urgency(row: QueueRow) -> float:
    """Reach counts by its logarithm, or one viral joke would head the queue."""
    risk = float(row.label in CONCERNING) if row.label else row.risk or 0
    return risk * math.log2(1 + row.posts)


def _merged(rows: list[QueueRow], teaching: list[QueueRow]) -> Iterator[QueueRow]:
    left, lessons = {row.story_id: row for row in rows}, iter(teaching)
    urgent = (row for row in rows if row.story_id in left)
    for place in range(1, len(rows) + 1):
        teaches = not place % _TEACHING_EVERY and place <= _TEACHING_EVERY * _MOST_TEACHING
        if teaches and (row := next((each for each in lessons if each.story_id in left), None)):
            row = msgspec.structs.replace(row, why="would teach most")
        else:
            row = next(urgent)
        del left[row.story_id]
        yield row


def _why(story: Story, flags: int, lead: Source, debunks: bool) -> str:
    if debunks:
        return _DEBUNK
    if story.label:
        return f"match: {story.label}"
    if flags:
        return f"{flags} of {story.cascades} flagged"
    if near := lead.told.possible:
        return f"near a check: {near.label}"
    return "like a confirmed rumor" if lead.shift > 1 else "risk and reach"
