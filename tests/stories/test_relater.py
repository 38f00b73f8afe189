"""Stories, reviews, near-copies and bulk loads, across shards and crashes."""

from dataclasses import replace
from functools import partial

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rumornet.matching.claim_index import ClaimIndex
from rumornet.matching.word_vectors import word_vector
from rumorwatch.formats import feedback
from rumorwatch.formats.posts import delete, edit
from rumorwatch.pipeline.mailbox import relater_of
from rumorwatch.pipeline.relate import claims, relater, sightings, story_book
from rumorwatch.pipeline.relate.agenda import Lap
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.settings import Memory
from tests.cluster import QUICK, Cluster, Worker, finish, judge
from tests.made_up import source, star

HOAX = "The Marrowby ferry has sunk with 40 people on board"
RETOLD = f"{HOAX} tonight"
DEBUNK = f"Police deny that {HOAX}"
OTHER = "Lindow library opens its reading garden on Monday"
ALIKE = "The Marrowby ferry has sunk near the harbour wall, witnesses tell reporters"


class Stream(Cluster):
    """Texts that share words have like vectors."""

    def __init__(self, *arguments, concern=0.1, **options):
        super().__init__(*arguments, **options)
        self.encode, self.versions = word_vector, 0
        self.judge = partial(judge, concern=concern, encode=word_vector)

    def tell(self, size=6, **texts):
        for name, text in texts.items():
            self.publish([source(name, 50, text), *star(name, size - 1)])

    def review(self, label, **fields):
        self.versions += 1
        self.check(feedback.to_check(feedback.Feedback(label, **fields), (self.versions, 0, 0)))

    def bases(self, names):
        return [self.latest(name).basis for name in names]


def test_a_check_changes_a_closed_cascade_without_the_model_and_shows_its_claim():
    stream = Stream()
    stream.tell(a=HOAX, b=OTHER)
    stream.wait(31)
    looks = len(stream.requests)
    stream.review("false", text=HOAX)
    assert len(stream.requests) == looks
    assert stream.history("a")[-3:] == [("final", 6), ("feedback", 6), ("final", 6)]
    assert stream.latest("a").evidence.fact_check.claim == HOAX
    assert len(stream.history("b")) == 2


def test_a_check_does_not_outrank_a_final_that_is_under_way():
    stream = Stream()
    stream.tell(a=HOAX)
    stream.scoring = False
    stream.wait(31)
    stream.review("false", cascade_id="a")
    stream.scoring = True
    stream.settle()
    assert [(a.trigger, a.basis) for a in stream.alerts[1:]] == [("final", "fact_check")]


def test_claims_that_kafka_lost_are_asked_for_again():
    stream = Stream(rules=replace(QUICK, retention=10_000))
    stream.tell(a=HOAX)
    stream.scoring = False
    stream.review("false", text=HOAX)
    stream.unanswered, stream.scoring = [], True
    stream.now_ms += 400_000
    stream.wait(1)
    assert stream.latest("a").basis == "match"


@pytest.mark.parametrize("expired", [False, True])
def test_a_claim_outlives_the_delete_of_its_source_and_its_text_does_not(expired):
    stream = Stream()
    stream.tell(a=HOAX)
    stream.review("false", cascade_id="a")
    if expired:
        stream.wait(240)
    stream.publish([delete("a")])
    assert b"Marrowby" not in stream.stored()
    stream.restart()
    stream.tell(b=HOAX.upper(), c=RETOLD, d=DEBUNK, e=HOAX.replace("has", "has not"))
    stream.tell(f=HOAX.replace("Marrowby", "Lindow"))
    assert stream.bases("bcdef") == ["match", "match", "model", "model", "model"]
    assert stream.latest("d").possible_match.cascade_id == "a"
    stream.review(None, cascade_id="a")
    assert stream.bases("bc") == ["model", "model"]


def test_deleting_a_confirmed_hoax_retracts_none_of_its_copies():
    stream = Stream()
    stream.tell(a=HOAX, b=HOAX, c="With 40 people on board, the Marrowby ferry has sunk")
    stream.review("false", cascade_id="a")
    assert stream.bases("bc") == ["match", "match"]
    stream.publish([delete("a")])
    stream.wait(31)
    assert {alert.cascade_id for alert in stream.alerts if alert.status == "retracted"} == {"a"}


def test_editing_a_confirmed_hoax_neither_frees_its_copies_nor_labels_the_new_text():
    stream = Stream()
    stream.tell(a=HOAX, copy=HOAX, innocent=OTHER)
    stream.review("false", cascade_id="a")
    stream.publish([edit("a", 9, OTHER)])
    stream.wait(31)
    assert stream.bases(["copy", "innocent"]) == ["match", "model"]
    stream.review("false", cascade_id="a")
    assert stream.bases(["copy", "innocent"]) == ["model", "match"]


def test_a_story_gathers_its_cascades_across_shards_and_ends_with_them():
    stream = Stream()
    stream.tell(a=HOAX, b=RETOLD, other=OTHER, brief="wow")
    stream.tell(20, c=HOAX)
    stream.wait(31)
    story = stream.stories()[stream.latest("a").story_id]
    assert (story.cascade_ids, story.cascades, story.posts) == (["c", "a", "b"], 3, 32)
    assert (story.risk, story.flagged, story.label) == (pytest.approx(0.1), False, None)
    assert (story.last_seen - story.first_seen).total_seconds() == 19
    assert len(stream.stories()) == 3
    stream.publish([delete("c"), edit("b", 9, OTHER)])
    stream.wait(31)
    assert stream.stories()[story.story_id].cascade_ids == ["a"]
    stream.now_ms += 10**9
    stream.wait(2)
    assert not stream.stories()
    assert stream.kinds_of_record() == {"h"}


def test_a_storys_label_reaches_the_members_that_make_its_claim_and_no_debunk():
    stream = Stream()
    stream.tell(20, a=HOAX)
    stream.tell(b=RETOLD, debunk=DEBUNK)
    story_id = stream.latest("a").story_id
    assert stream.latest("debunk").story_id == story_id
    stream.review("false", story_id=story_id)
    stream.tell(later=HOAX)
    stream.wait(1)
    assert stream.bases(["a", "b", "later", "debunk"]) == [*["fact_check"] * 3, "model"]
    assert stream.latest("debunk").possible_match.story_id == story_id
    assert (stream.stories()[story_id].label, stream.relater().counts().reviews) == ("false", 1)
    stream.review(None, story_id=story_id)
    stream.wait(1)
    assert set(stream.bases(["a", "b", "later"])) == {"model"}
    assert (stream.stories()[story_id].label, stream.stories()[story_id].flagged) == (None, False)


def test_the_oldest_member_makes_room_and_is_still_reached_by_a_check(monkeypatch):
    monkeypatch.setattr(story_book, "MOST_MEMBERS", 2)
    stream = Stream()
    stream.tell(a=HOAX, b=OTHER, c=OTHER)
    stream.review("false", text=HOAX)
    stream.wait(1)
    assert [story.cascade_ids for story in stream.stories().values()] == [["b", "c"]]
    assert (stream.latest("a").basis, stream.latest("a").story_id) == ("match", None)


@pytest.mark.parametrize(("label", "concern", "sign"), [("false", 0.2, 1), ("non-rumor", 0.8, -1)])
def test_a_review_moves_similar_risks_until_it_is_withdrawn(label, concern, sign):
    stream = Stream(concern=concern)
    stream.tell(a=HOAX, copy=HOAX, other=OTHER)
    stream.review(label, cascade_id="a", scope="cascade")
    stream.tell(later=RETOLD)
    for name in ("copy", "later"):
        alert = stream.latest(name)
        assert sign * (alert.risk - concern) > 0.3
        assert (alert.basis, alert.flagged) == ("model", sign > 0)
        assert alert.probabilities["rumor"] == concern
    assert stream.latest("a").risk == stream.latest("other").risk == concern
    stream.review(None, cascade_id="a")
    assert {stream.latest(name).risk for name in ("copy", "later")} == {concern}


def test_a_list_of_checks_teaches_nothing_and_loads_in_turns(monkeypatch):
    monkeypatch.setattr(relater, "_MOST_PER_TURN", 2)
    stream = Stream()
    stream.tell(**{f"c{n}": f"{HOAX} at pier {n}" for n in range(9)}, alike=ALIKE)
    stream.scoring = False
    for number in range(9):
        stream.review("false", text=f"{HOAX} at pier {number}")
    looks, stream.scoring = len(stream.requests), True
    stream.settle()
    assert len(stream.requests) == looks
    for number in range(9):
        assert stream.latest(f"c{number}").evidence.fact_check.claim.endswith(f" {number}")
    assert stream.latest("alike").risk == 0.1


def test_a_long_list_takes_one_lap_and_a_review_does_not_wait_for_it(monkeypatch):
    monkeypatch.setattr(relater, "_MOST_PER_TURN", 2)
    monkeypatch.setattr(claims, "_LEAST_LOAD", 3)
    stream, names = Stream(crash_rate=0.05), [f"c{n}" for n in range(9)]
    stream.tell(**{name: f"{HOAX} at pier {name[1]}" for name in names}, a=OTHER, copy=OTHER)
    stream.scoring = False
    for number in range(9):
        stream.review("false", text=f"{HOAX} at pier {number}")
    stream.scoring = True
    stream.review("false", cascade_id="a")
    assert stream.bases(["copy", *names]) == ["match", *["model"] * 9]
    stream.save()
    monkeypatch.setattr(ClaimIndex, "words_of", None)  # so no claim is read again
    stream.restart()
    stream.wait(1)
    for name in names:
        assert stream.latest(name).evidence.fact_check.claim.endswith(f" {name[1]}")
    assert not stream.relater().counts().rounds_due


@pytest.mark.parametrize("began_after", ["", "b", "d"])
def test_a_lap_passes_every_source_from_wherever_it_begins(began_after):
    lap, passed, goes_on = Lap(began_after, began_after, 0), [], True
    while goes_on:
        passed += (some := [key for key in "abcd" if key > lap.after][:1])
        goes_on = lap.advance(some[0] if some else None)
    assert sorted(passed) == list("abcd")


def test_a_story_record_that_a_paused_worker_sends_late_is_replaced():
    stream = Stream()
    stream.tell(a=HOAX)
    stream.save()
    index = relater_of(3)
    paused, stream.workers[index] = stream.workers[index], Worker(stream, index, MemoryStore())
    stream.wait(1)
    stale = len(stream.mail[index].records) - paused.hosted.next_offset
    stream.tell(b=HOAX)
    stream.wait(1)
    paused.read(stream.mail[index], stale)
    assert [story.cascades for story in stream.stories().values()] == [1]
    stream.wait(1)
    assert [story.cascades for story in stream.stories().values()] == [2]
    sent = len(stream.story_records)
    stream.wait(2)
    assert len(stream.story_records) == sent


def test_a_large_story_is_summed_less_often_and_its_verdict_does_not_wait(monkeypatch):
    monkeypatch.setattr(story_book, "_MEMBERS_SUMMED_PER_TICK", 1)
    stream = Stream(rules=replace(QUICK, quiet_after=100))
    stream.tell(**{f"a{n}": HOAX for n in range(12)})
    for number in range(10):
        stream.tell(**{f"b{number}": HOAX})
        stream.wait(0.5)
    assert len(stream.story_records) <= 2
    stream.review("false", story_id=stream.latest("a0").story_id)
    stream.wait(0.5)
    assert [(story.cascades, story.label) for story in stream.stories().values()] == [(22, "false")]


@pytest.mark.parametrize(("sizes", "scored"), [((3, 2), 2), ((2, 2), 0), ((9, 1), 2)])
def test_copies_count_with_their_reposts(sizes, scored):
    stream = Stream(crash_rate=0.05)
    stream.publish(source(name, text=HOAX) for name in "ab")
    stream.save()
    stream.restart()
    for name, size in zip("ab", sizes, strict=True):
        stream.publish(star(name, size - 1))
    stream.wait(31)
    assert len({alert.cascade_id for alert in stream.alerts}) == scored
    assert sum(story.posts for story in stream.stories().values()) == (scored and sum(sizes))
    stream.now_ms += 10**9
    stream.wait(2)
    assert "r" not in stream.kinds_of_record()


def test_forty_lone_copies_are_scored_and_a_flood_of_greetings_is_not():
    stream = Stream()
    stream.publish(source(f"g{n}", text="Good morning everyone!") for n in range(100))
    stream.publish(source(f"h{n}", text=f"@made_up_{n} {HOAX}{'!' * n}") for n in range(4))
    stream.wait(12)
    assert not stream.requests
    stream.publish(source(f"h{n}", text=HOAX) for n in range(4, 40))
    stream.review("false", text=HOAX)
    stream.wait(12)
    assert {a.cascade_id for a in stream.alerts if a.flagged} == {f"h{n}" for n in range(40)}
    (story,) = stream.stories().values()
    assert (story.cascades, story.posts, story.label, len(story.cascade_ids)) == (
        40,
        40,
        "false",
        20,
    )


def test_only_the_latest_sources_are_counted_as_copies(monkeypatch):
    monkeypatch.setattr(sightings, "MOST_SIGHTINGS", 4)
    stream = Stream(shards=1)
    for number in range(12):
        stream.publish([source(f"h{number}", text=HOAX), source(f"o{number}", text=OTHER)])
    stream.wait(12)
    assert (stream.requests, stream.relater().counts().sightings) == ([], 4)


def act(stream, step):
    kind, name, text = step
    story_id = next((a.story_id for a in stream.alerts if a.cascade_id == name), None)
    if kind == "tell":
        stream.tell(**{name: text})
    elif kind == "copies":
        stream.publish(source(f"{name}{n}", text=text) for n in range(3))
    elif kind in ("delete", "edit"):
        stream.publish([delete(name) if kind == "delete" else edit(name, len(text), text)])
    elif kind == "claim":
        stream.review("false", text=text, id=name)
    elif kind == "story" and story_id:
        stream.review("false" if text != OTHER else None, story_id=story_id)
    elif kind == "wait":
        stream.wait(4)
    else:
        stream.review({"confirm": "false", "clear": "non-rumor"}.get(kind), cascade_id=name)


KINDS = ["tell"] * 4 + [
    "copies",
    "delete",
    "edit",
    "claim",
    "story",
    "wait",
    "confirm",
    "clear",
    "withdraw",
]
STEPS = st.lists(
    st.tuples(*map(st.sampled_from, (KINDS, "abcde", (HOAX, RETOLD, DEBUNK, OTHER, ALIKE)))),
    min_size=10,
    max_size=25,
)


@settings(max_examples=25, phases=[Phase.generate])
@given(STEPS, st.integers(1, 3), st.integers(0, 999))
def test_through_crashes_stories_agree_with_alerts_and_outputs_follow_from_mail(
    steps, shards, seed
):
    rules = replace(QUICK, deadline=2, quiet_after=3)
    stream = Stream(shards, rules, seed=seed, crash_rate=0.05, concern=0.3)
    for step in steps:
        act(stream, step)
    stream.wait(5)
    stream.save()

    latest = [stream.latest(name) for name in {alert.cascade_id for alert in stream.alerts}]
    assert {alert.trigger for alert in latest} <= {"final"}
    by_revision = sorted((s for _, s in stream.story_records if s), key=lambda s: s.revision)
    newest = {story.story_id: story for story in by_revision}
    for story_id in {alert.story_id for alert in latest} - {None}:
        own = [alert for alert in latest if alert.story_id == story_id]
        assert set(newest[story_id].cascade_ids) == {alert.cascade_id for alert in own}
        assert newest[story_id].posts == sum(alert.posts for alert in own)
        assert newest[story_id].flagged >= any(alert.flagged for alert in own)

    # A relater that reads all of its mail in one go, and is never saved, must say the same.
    said = {alert.alert_id: (alert.status, alert.basis, alert.risk) for alert in stream.alerts}
    records, index = set(map(repr, stream.story_records)), relater_of(shards)
    again = Stream(shards, rules, memory=Memory())
    worker = Worker(again, index, MemoryStore())
    for record in stream.mail[index].records:
        finish(worker.shards.handle(index, record.offset, record.value, record.timestamp))
    finish(worker.shards.deliver())
    assert set(map(repr, again.story_records)) == records
    assert all(said[a.alert_id] == (a.status, a.basis, a.risk) for a in again.alerts)
