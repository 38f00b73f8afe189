"""Scorers' answers in, and out again with their relations; new relations when checks come."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from rumornet.matching.risk import shifted
from rumornet.matching.verifier import Match
from rumorwatch.pipeline import messages
from rumorwatch.pipeline.budget import set_batch_bar
from rumorwatch.pipeline.mailbox import Mailbox, relater_of
from rumorwatch.pipeline.messages import EncodeRequest, Related, Scored, Turn
from rumorwatch.pipeline.relate.agenda import Lap
from rumorwatch.pipeline.relate.check_desk import CheckDesk
from rumorwatch.pipeline.relate.findings import findings
from rumorwatch.pipeline.relate.sightings import Sightings
from rumorwatch.pipeline.relate.sources import Source, open_sources
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules
from rumorwatch.stories.relation import Meaning, Relation, same_finding
from rumorwatch.stories.story import Story

# A turn takes the fewer sources the more claims they must be compared with.
_PAIRS_PER_TURN = 1_000_000
_LEAST_PER_TURN, _MOST_PER_TURN = 64, 512
_LEAST_LOADED_PER_TICK = 100  # or a trickle of checks would keep a load from ending
_NOTABLE_SHIFT = 0.05
_NOTABLE_CLAIM_GROWTH = 0.1
_MOST_UNTOLD_STORIES = 1000

Sources = dict[str, Source]


class Counts(NamedTuple):
    claims: int = 0
    unencoded_claims: int = 0
    reviews: int = 0
    stories: int = 0
    story_members: int = 0
    sightings: int = 0
    rounds_due: int = 0


class Relater:
    """Call `finish_pack` after each pack of mail, before the state is saved."""

    def __init__(self, state: ShardState, mailbox: Mailbox, rules: Rules) -> None:
        self.sent_ms = 0
        """When the mail in hand was sent."""
        self._state, self._agenda, self._mailbox = state, state.head.relating, mailbox
        self._sources = open_sources(state.shelves)
        desk = self._desk = CheckDesk(state, mailbox, self._sources)
        self._claims, self._stories = desk.claims, desk.stories
        self._sightings = Sightings(state, rules)
        self._answers: list[Scored] = []
        self._encodings: list[EncodeRequest] = []
        self._records: list[tuple[str, Story | None]] = []
        self.handlers: dict[type, Callable[[Any], None]] = {
            messages.Checked: self._hear_check,
            messages.Worded: self._noting_changes(desk.hear_wording),
            messages.SourceCopy: self._noting_changes(desk.hear_old_copy),
            messages.Encoded: self._noting_changes(desk.hear_vectors),
            messages.Gone: self._hear_gone,
            messages.Flagged: self._hear_flag,
            messages.Sighted: self._hear_sighted,
            messages.Grown: self._hear_grown,
            messages.Told: self._stories.hear_told,
            messages.Turn: self._take_turn,
        }

    def hear_answer(self, scored: Scored) -> None:
        self._answers.append(scored)

    def hear_tick(self) -> None:
        agenda = self._agenda
        self._tell_stories()
        self._sightings.forget_old()
        if agenda.loaded is not None and agenda.loaded < _LEAST_LOADED_PER_TICK:
            self.end_load()
        agenda.loaded = None if agenda.loaded is None else 0
        if agenda.inheriting and not self._claims.unsettled:
            self._want_round()

    def end_load(self) -> None:
        """Starts its lap, if there is a load and all of it has been encoded."""
        agenda = self._agenda
        if agenda.loaded is not None and not self._claims.unencoded:
            after = agenda.lap.after if agenda.lap else ""
            agenda.loaded, agenda.lap = None, Lap(after, after, self.sent_ms)
            self._queue_turn()

    def finish_pack(self) -> None:
        """The pack's answers are related together, since a batch is much the cheapest."""
        if answers := self._answers:
            self._answers = []
            self._relate_answers(answers)
        self._encodings += self._claims.ask()
        if len(self._agenda.untold_stories) > _MOST_UNTOLD_STORIES:
            self._tell_stories()

    def take_outputs(self) -> tuple[list[EncodeRequest], list[tuple[str, Story | None]]]:
        outputs, self._encodings, self._records = (self._encodings, self._records), [], []
        return outputs

    def counts(self) -> Counts:
        agenda, claims, stories = self._agenda, self._claims, self._stories
        rounds = (agenda.round_after is not None) + (agenda.changed_ms is not None)
        rounds += (agenda.loaded is not None) + (agenda.lap is not None)
        return Counts(
            *(len(claims), claims.unencoded, len(self._desk.lessons.reviews)),
            *(len(stories), stories.members, len(self._sightings), rounds),
        )

    def _tell_stories(self) -> None:
        records, told = self._stories.take_untold()
        self._records += records
        if records:
            self._send_to_self(told)

    def _relate_answers(self, answers: list[Scored]) -> None:
        sources: Sources = {}
        for scored in answers:
            cascade_id = scored.look.cascade_id
            if _has_gone(scored):
                self._hear_gone(messages.Gone(cascade_id, scored.look.revision))
                sources.pop(cascade_id, None)
            else:
                sources[cascade_id] = self._take_in(scored)
        self._note_changes()
        changed = self._agenda.claims_changed
        self._match({key: s for key, s in sources.items() if s.matched_at != changed})
        self._learn(sources)
        for cascade_id, source in sources.items():
            self._relate(cascade_id, source)
        gone = Relation(self._state.next_serial())
        for scored in answers:
            own = None if _has_gone(scored) else sources.get(scored.look.cascade_id)
            scored.meaning, scored.relation = None, own.told if own else gone
        set_batch_bar(answers)
        for scored in answers:
            self._mailbox.send(scored.look.cascade_id, scored)

    def _take_in(self, scored: Scored) -> Source:
        look, cascade_id = scored.look, scored.look.cascade_id
        source = self._sources[cascade_id] = self._sources.get(cascade_id) or Source()
        if look.revision <= source.revision:
            return source
        source.revision = look.revision
        if meaning := scored.meaning:
            source.model_risk = scored.judgement.risk
            reworded = not source.meaning or source.meaning.text != meaning.text
            if reworded:
                source.meaning, source.claim_key, source.matched_at = meaning, None, 0
                source.follows_lead = False
            if reworded or not self._stories.story_of(cascade_id):
                self._stories.place(cascade_id, meaning)
        telling = self._stories.changing(cascade_id)
        telling.posts, telling.first_ms = look.posts, look.source_created_ms
        telling.last_ms = None if telling.first_ms is None else telling.first_ms + look.age_ms
        self._desk.meet(cascade_id)
        return source

    def _match(self, sources: Sources) -> None:
        readable = _readable(sources)
        matches = self._claims.match(list(readable.values()))
        for cascade_id, match in zip(readable, matches, strict=True):
            self._take_match(sources[cascade_id], match)

    def _take_match(self, source: Source, match: Match | None) -> None:
        source.matched_at, source.matched_among = self._agenda.claims_changed, len(self._claims)
        if (match and match.sure) or not self._keeps_match(source):
            source.claim_key = match.key if match else None
            source.confidence = match.confidence if match else None

    def _keeps_match(self, source: Source) -> bool:
        """The trace of a deleted claim finds less than its text did."""
        claim = self._claims.get(source.claim_key) if source.claim_key else None
        return bool(claim and source.confidence and claim.trace)

    def _learn(self, sources: Sources) -> None:
        readable = _readable(sources)
        vectors = [meaning.vector for meaning in readable.values()]
        shifts = self._desk.lessons.shifts(list(readable), vectors)
        for cascade_id, shift in zip(readable, shifts, strict=True):
            source = sources[cascade_id]
            if not (shift and source.shift) or abs(shift - source.shift) >= _NOTABLE_SHIFT:
                source.shift = shift

    def _relate(self, cascade_id: str, source: Source) -> bool:
        """Sets `told`, and returns whether that has changed."""
        finding, possible = findings(self._desk, cascade_id, source)
        old, story_id = source.told, self._stories.story_of(cascade_id)
        if same_finding(finding, old.finding):
            finding = old.finding
        new = Relation(
            old.serial, finding, possible, source.shift, story_id, self._is_provisional(source)
        )
        if changed := new != old or not old.serial:
            source.told = replace(new, serial=self._state.next_serial())
        self._sources[cascade_id] = source
        risk = None if source.model_risk is None else shifted(source.model_risk, source.shift)
        self._stories.note(cascade_id, risk, finding.label if finding else None)
        return changed

    def _is_provisional(self, source: Source) -> bool:
        return self._agenda.inheriting or source.meaning is None

    def _tell(self, cascade_id: str, source: Source, due_ms: int) -> None:
        if self._relate(cascade_id, source):
            self._mailbox.send(cascade_id, Related(cascade_id, source.told, due_ms))

    def _hear_check(self, message: messages.Checked) -> None:
        for cascade_id in self._desk.file(message.check):
            if source := self._sources.get(cascade_id):
                if not self._desk.dossiers.of_cascade(cascade_id):
                    self._match({cascade_id: source})  # its own claim may have hidden another
                self._tell(cascade_id, source, self.sent_ms)
        self._note_changes()

    def _hear_gone(self, gone: messages.Gone) -> None:
        source = self._sources.get(gone.cascade_id)
        if source and source.revision <= gone.revision:
            del self._sources[gone.cascade_id]
            self._stories.remove(gone.cascade_id)

    def _hear_flag(self, news: messages.Flagged) -> None:
        self._stories.note_flag(news.cascade_id, news.revision, news.flagged)

    def _hear_sighted(self, sighted: messages.Sighted) -> None:
        for copied in self._sightings.hear(sighted, self.sent_ms):
            self._mailbox.send(copied.cascade_id, copied)

    def _hear_grown(self, grown: messages.Grown) -> None:
        for copied in self._sightings.hear_growth(grown):
            self._mailbox.send(copied.cascade_id, copied)

    def _noting_changes[Heard](self, hear: Callable[[Heard], None]) -> Callable[[Heard], None]:
        def heard(message: Heard) -> None:
            hear(message)
            self._note_changes()

        return heard

    def _note_changes(self) -> None:
        if self._desk.needs_round:
            self._desk.needs_round = False
            self._want_round()

    def _want_round(self) -> None:
        if self._agenda.changed_ms is None:
            self._agenda.changed_ms = self.sent_ms
            self._queue_turn()

    def _queue_turn(self) -> None:
        if not self._agenda.turn:
            self._agenda.turn = self._state.next_serial()
            self._send_to_self(Turn(self._agenda.turn))

    def _send_to_self(self, message: messages.Message) -> None:
        self._mailbox.send_to_shard(relater_of(self._mailbox.shards), message)

    def _take_turn(self, turn: Turn) -> None:
        agenda = self._agenda
        if not agenda.turn or turn.serial != agenda.turn:
            return
        agenda.turn = 0
        if self._round_is_due():
            self._go_on_with_round()
        elif agenda.lap:
            self._go_on_with_lap(agenda.lap)
        if self._round_is_due() or agenda.lap:
            self._queue_turn()

    def _round_is_due(self) -> bool:
        return self._agenda.round_after is not None or self._agenda.changed_ms is not None

    def _slice_after(self, after: str, rivals: int) -> tuple[Sources, str | None]:
        """One turn's sources, and the last of them if there may be more."""
        count = min(max(_PAIRS_PER_TURN // (rivals + 1), _LEAST_PER_TURN), _MOST_PER_TURN)
        sources = dict(self._sources.some_after(after, count))
        return sources, max(sources) if len(sources) == count else None

    def _go_on_with_lap(self, lap: Lap) -> None:
        sources, last = self._slice_after(lap.after, len(self._claims))
        readable = _readable(sources)
        matches = self._claims.match(list(readable.values()))
        for cascade_id, match in zip(readable, matches, strict=True):
            if match or sources[cascade_id].claim_key:
                self._take_match(sources[cascade_id], match)
                self._tell(cascade_id, sources[cascade_id], lap.due_ms)
        if not lap.advance(last):
            self._agenda.lap = None

    def _go_on_with_round(self) -> None:
        agenda, claims = self._agenda, self._claims
        if agenda.round_after is None:
            self._start_round()
        rivals = len(claims.in_round) + len(self._desk.lessons.reviews)
        sources, agenda.round_after = self._slice_after(agenda.round_after or "", rivals)
        self._revisit(sources)
        if agenda.round_after is None:
            claims.end_round()

    def _start_round(self) -> None:
        agenda = self._agenda
        agenda.round_due_ms, agenda.changed_ms = agenda.changed_ms or self.sent_ms, None
        agenda.round_has_reviews, agenda.reviews_changed = agenda.reviews_changed, False
        agenda.inheriting = agenda.inheriting and self._claims.unsettled
        self._claims.start_round()

    def _revisit(self, sources: Sources) -> None:
        """Most sources are untouched by a round, and their records are not written again."""
        agenda, checked_stories = self._agenda, self._desk.dossiers.story_ids
        stale = self._to_match_again(sources)
        self._match(stale)
        if agenda.round_has_reviews:
            self._learn(sources)
        for cascade_id, source in sources.items():
            told = source.told
            if (
                cascade_id in stale
                or (source.shift, self._is_provisional(source)) != (told.shift, told.provisional)
                or told.story_id in checked_stories
            ):
                self._tell(cascade_id, source, agenda.round_due_ms)

    def _to_match_again(self, sources: Sources) -> Sources:
        claims, round_began = self._claims, self._agenda.claims_in_round
        earlier = _readable({key: s for key, s in sources.items() if s.matched_at < round_began})
        hits = claims.match(list(earlier.values()), in_round=True) if claims.in_round else []
        stale = {key: sources[key] for key, hit in zip(earlier, hits, strict=False) if hit}
        lap_is_due = bool(self._agenda.lap) or self._agenda.loaded is not None
        for cascade_id in earlier:
            source = sources[cascade_id]
            if source.claim_key:
                claim = claims.get(source.claim_key)
                growth = abs(len(claims) - source.matched_among) / (source.matched_among or 1)
                drifted = growth > _NOTABLE_CLAIM_GROWTH and not lap_is_due
                if not claim or claim.serial > source.matched_at or drifted:
                    stale[cascade_id] = source
        return stale


def _has_gone(scored: Scored) -> bool:
    return bool(scored.look.joined) or scored.look.source_deleted


def _readable(sources: Sources) -> dict[str, Meaning]:
    return {cascade_id: source.meaning for cascade_id, source in sources.items() if source.meaning}
