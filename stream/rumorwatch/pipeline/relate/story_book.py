"""Which story each scored cascade is in, and the stories' records."""

from collections.abc import Iterable
from functools import cached_property

import msgspec

from rumornet.matching.stories import Member, Stories
from rumornet.matching.vectors import stacked
from rumorwatch.pipeline.messages import Told
from rumorwatch.pipeline.relate.dossiers import Dossiers
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.fact_check import Label
from rumorwatch.stories.relation import Meaning
from rumorwatch.stories.story import Story, Telling, sum_up

MOST_MEMBERS = 50_000
_MEMBERS_SUMMED_PER_TICK = 1000


class _Entry(msgspec.Struct, array_like=True, gc=False):
    serial: int
    """The lowest is the first to make room."""
    member: Member
    telling: Telling


class StoryBook:
    def __init__(self, state: ShardState, dossiers: Dossiers) -> None:
        self._state, self._dossiers = state, dossiers
        self._untold = state.head.relating.untold_stories
        self._shelf = state.shelves.open(b"rm", msgspec.msgpack.Decoder(_Entry).decode)
        self._entries = dict(sorted(self._shelf.after(""), key=lambda pair: pair[1].serial))
        if self._entries:
            self._stories.restore(entry.member for entry in self._entries.values())

    @cached_property
    def _stories(self) -> Stories:
        return Stories(MOST_MEMBERS)

    def __len__(self) -> int:
        return len(self._stories)

    @property
    def members(self) -> int:
        return len(self._entries)

    def story_ids(self) -> list[str]:
        return list(dict.fromkeys(entry.member.story_id for entry in self._entries.values()))

    def story_of(self, cascade_id: str) -> str | None:
        entry = self._entries.get(cascade_id)
        return entry.member.story_id if entry else None

    def tellings(self, story_id: str) -> dict[str, Telling]:
        return {key: self._entries[key].telling for key in self._stories.keys_in(story_id)}

    def place(self, cascade_id: str, meaning: Meaning) -> None:
        """A source that says too little to join a story has one to itself."""
        old, vector = self._entries.get(cascade_id), stacked([meaning.vector])[0]
        member, evicted = self._stories.add(cascade_id, meaning.text, vector)
        if member is None:
            member, evicted = self._stories.add_alone(cascade_id, vector)
        if member and not (old and old.member is member):
            self._forget([cascade_id, *(gone.key for gone in evicted)])
            telling = old.telling if old else Telling()
            self._entries[cascade_id] = _Entry(self._state.next_serial(), member, telling)
            self.changing(cascade_id)

    def changing(self, cascade_id: str) -> Telling:
        """Its telling, for the caller to change. If it is in no story, the change is lost."""
        if (entry := self._entries.get(cascade_id)) is None:
            return Telling()
        self._shelf[cascade_id] = entry
        self.retell(entry.member.story_id)
        return entry.telling

    def note(self, cascade_id: str, risk: float | None, label: Label | None) -> None:
        entry = self._entries.get(cascade_id)
        if entry and (entry.telling.risk, entry.telling.label) != (risk, label):
            telling = self.changing(cascade_id)
            telling.risk, telling.label = risk, label

    def note_flag(self, cascade_id: str, revision: int, flagged: bool) -> None:
        entry = self._entries.get(cascade_id)
        if entry and revision > entry.telling.flag_revision:
            telling = self.changing(cascade_id)
            telling.flagged, telling.flag_revision = flagged, revision

    def remove(self, cascade_id: str) -> None:
        if cascade_id in self._entries:
            self._stories.remove(cascade_id)
            self._forget([cascade_id])

    def retell(self, story_id: str, *, at_once: bool = False) -> None:
        self._untold[story_id] = MOST_MEMBERS if at_once else self._untold.get(story_id, 0)

    def hear_told(self, told: Told) -> None:
        """Records that went out twice may now lie after newer ones, where compaction keeps them."""
        agenda = self._state.head.relating
        if told.revision > agenda.stories_heard:
            agenda.stories_heard = told.revision
        else:
            for story_id in told.story_ids:
                self.retell(story_id)

    def record(self, story_id: str, revision: int) -> Story | None:
        """None if it has ended."""
        if not (tellings := self.tellings(story_id)):
            return None
        check = self._dossiers.of_story(story_id)
        return sum_up(story_id, revision, tellings, check.label if check else None)

    def take_untold(self) -> tuple[list[tuple[str, Story | None]], Told]:
        """A story waits the more ticks the larger it is, so a tick's cost does not grow with it."""
        untold, due = self._untold, []
        for story_id in sorted(untold):
            untold[story_id] += 1
            if untold[story_id] * _MEMBERS_SUMMED_PER_TICK >= self._stories.size_of(story_id):
                due.append(story_id)
                del untold[story_id]
        revision = self._state.head.revision_base + self._state.next_serial() if due else 0
        records = [(story_id, self.record(story_id, revision)) for story_id in due]
        return records, Told(revision, due)

    def _forget(self, cascade_ids: Iterable[str]) -> None:
        for cascade_id in cascade_ids:
            if entry := self._entries.pop(cascade_id, None):
                del self._shelf[cascade_id]
                self.retell(entry.member.story_id)
