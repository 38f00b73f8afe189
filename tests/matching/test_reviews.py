import numpy as np
import pytest

from rumornet.matching.reviews import Reviews, within_reach
from tests.made_up_claims import HOAXES, ORDINARY

HOAX = "The Tessaly dam has burst and the town is under water"
RETOLD = "Tessaly dam just burst, the whole town is flooded"
TOPIC = [
    "Heavy rain is expected in Tessaly tonight",
    "Engineers will inspect the river's dams next week",
    "Volunteers are filling sandbags in case the town floods",
    "The reservoir is at its highest level in ten years",
]


@pytest.fixture
def reviews(encode):
    reviews = Reviews()
    reviews.put("dam", encode([HOAX])[0], 0.1, True)
    return reviews


def test_a_review_moves_retellings_but_cannot_flag_the_topic(reviews, encode):
    retold, *topic = reviews.corrected(encode([RETOLD, *TOPIC]), [0.1] * 5)
    assert retold > 0.5 and 0.1 < max(topic) < 0.3


def test_a_review_cannot_clear_the_topic(encode):
    reviews = Reviews()
    reviews.put("dam", encode([HOAX])[0], 0.9, False)
    retold, *topic = reviews.corrected(encode([RETOLD, *TOPIC]), [0.9] * 5)
    assert retold < 0.5 and min(topic) > 0.7


def test_unrelated_posts_keep_their_risk(reviews, encode):
    for text in [RETOLD, *TOPIC]:
        reviews.put(text, encode([text])[0], 0.1, True)
    risks = reviews.corrected(encode(ORDINARY[:6]), [0.03] * 6)
    assert risks.count(0.03) >= 4 and risks == pytest.approx([0.03] * 6, abs=0.001)


def test_agreeing_with_a_sure_model_does_not_weaken_it(encode):
    reviews = Reviews()
    reviews.put("dam", encode([HOAX])[0], 0.999, True)
    assert reviews.corrected(encode([RETOLD]), [0.6]) == [0.6]


def test_withdrawal_is_exact_in_any_order(encode):
    random = np.random.default_rng(0)
    centres = encode(HOAXES[:3])
    # More equal vectors than there are neighbours, so that ties must be broken the same way.
    vectors = centres[random.integers(3, size=300)] + random.normal(0, 0.03, (300, 384))
    vectors[:100] = centres[0]
    verdicts = [(str(n), v, random.random(), random.random() < 0.5) for n, v in enumerate(vectors)]
    used, fresh = Reviews(), Reviews()
    for verdict in verdicts:
        used.put(*verdict)
    before = used.corrected(centres, [0.2] * 3)
    assert all(used.withdraw(key) for key, *_ in verdicts[::2]) and not used.withdraw("0")
    for verdict in verdicts[::-2]:
        fresh.put(*verdict)
    assert before != used.corrected(centres, [0.2] * 3) == fresh.corrected(centres, [0.2] * 3)


def test_a_second_verdict_replaces_the_first(reviews, encode):
    reviews.put("dam", encode([HOAX])[0], 0.1, False)
    assert len(reviews) == 1 and reviews.corrected(encode([RETOLD]), [0.1])[0] < 0.1


def test_every_source_that_moves_is_within_reach(reviews, encode):
    vectors = encode([RETOLD, *TOPIC, *ORDINARY])
    moved = np.flatnonzero(np.array(reviews.corrected(vectors, [0.1] * len(vectors))) != 0.1)
    assert {0} < set(moved) <= set(within_reach(encode([HOAX])[0], vectors)) < set(range(25))


def test_a_crowded_unreviewed_story_teaches_most(reviews, encode):
    vectors, risks = encode([HOAX, RETOLD, *TOPIC, ORDINARY[0]]), [0.3] * 7
    before, after = Reviews().lessons(vectors, risks), reviews.lessons(vectors, risks)
    assert before[0] > before[-1] and after[0] < after[-1] == pytest.approx(before[-1])
    assert reviews.lessons([], []) == [] == reviews.corrected([], [])
