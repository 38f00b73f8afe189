import msgspec
import pytest

from rumornet.matching.risk import pooled_risk
from rumornet.matching.stories import Member, Stories
from tests.made_up_claims import HOAXES
from tests.matching.look_alikes import read_cases

RETELLINGS = [case for case in read_cases() if case.kind == "same"]
CLAIMS = list(dict.fromkeys(case.claim for case in RETELLINGS))
TEXTS = CLAIMS + [case.text for case in RETELLINGS]


@pytest.fixture
def tell(encode):
    """Adds each text under its own key, and gives its story's id."""

    def add(stories, texts):
        placed = [stories.add(f"{hash(text)}", text, encode([text])[0]) for text in texts]
        return [member and member.story_id for member, _ in placed]

    return add


def test_tellings_of_one_claim_share_a_story_and_others_do_not(tell):
    stories = Stories()
    by_claim = dict(zip(CLAIMS, tell(stories, CLAIMS), strict=True))
    assert len(stories) == len(CLAIMS)
    assert tell(stories, TEXTS[len(CLAIMS) :]) == [by_claim[case.claim] for case in RETELLINGS]


def test_a_greeting_is_no_story(tell):
    assert tell(Stories(), ["good morning", "Good morning!", ""]) == [None] * 3


def test_restored_stories_go_on_as_the_first_would_and_hold_no_text(tell):
    first, second = Stories(), Stories()
    tell(first, TEXTS[::2])
    stored = msgspec.msgpack.encode(list(first.members()))
    assert not [word for word in ("Barbados", "kidney", "machines") if word.encode() in stored]
    second.restore(reversed(msgspec.msgpack.decode(stored, type=list[Member])))
    assert tell(first, TEXTS[1::2]) == tell(second, TEXTS[1::2])


def test_removal_leaves_no_trace(tell):
    used, fresh = Stories(), Stories()
    tell(used, TEXTS)
    members = list(used.members())
    assert [used.remove(member.key) for member in members[::2]] == members[::2]
    fresh.restore(members[1::2])
    assert used._word_sums == fresh._word_sums and len(used) == len(fresh)
    assert tell(used, TEXTS) == tell(fresh, TEXTS)
    for member in list(used.members()):
        used.remove(member.key)
    assert not len(used) and not used._word_sums and used.remove("unknown") is None


def test_a_repeat_changes_nothing_and_an_edit_moves_its_source(encode):
    stories, vectors = Stories(), encode(HOAXES[:2])
    member = stories.add("a", HOAXES[0], vectors[0]).member
    stories.add("b", HOAXES[0], vectors[0])
    assert stories.add("a", HOAXES[0], vectors[0]).member == member
    assert stories.keys_in(member.story_id) == ["a", "b"]
    stories.add("a", HOAXES[1], vectors[1])
    assert stories.keys_in(member.story_id) == ["b"]
    assert stories.keys_in(stories.story_of("a")) == ["a"]


def test_the_oldest_source_makes_room(encode):
    stories = Stories(capacity=3)
    placed = [stories.add(text, text, encode([text])[0]) for text in HOAXES[:5]]
    assert [gone.key for _, evicted in placed for gone in evicted] == list(HOAXES[:2])
    assert len(stories) == 3 and stories.story_of(HOAXES[0]) is None


def test_pooling_weighs_all_and_does_not_grow_with_copies():
    assert pooled_risk([0.3] * 40) == pytest.approx(0.3)
    assert pooled_risk([0.9, None, 0.1]) == pytest.approx(0.5)
    assert pooled_risk([1.0, *[0.05] * 9]) < 0.2
    assert pooled_risk([None]) is None
