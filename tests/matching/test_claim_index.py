import subprocess
import sys

import numpy as np
import pytest

from rumornet.matching.claim_index import ClaimIndex
from rumornet.matching.vectors import packed
from rumornet.matching.weights import bundled_weights
from tests.made_up_claims import DEBUNKS, HOAXES, ORDINARY
from tests.matching.look_alikes import read_cases


@pytest.fixture
def index_of(encode):
    def build(claims):
        index = ClaimIndex()
        index.add(claims, claims, encode(claims))
        return index

    return build


@pytest.fixture
def labels(encode):
    """The key of each text's sure match."""

    def match(index, texts, **more):
        return [m.key if m and m.sure else None for m in index.match(texts, encode(texts), **more)]

    return match


@pytest.mark.parametrize("form", ["{}", "Not a hoax: {}", "@pat WOW {} https://t.co/x #truth"])
def test_copies_take_the_label(index_of, labels, form):
    assert labels(index_of(HOAXES), [form.format(hoax) for hoax in HOAXES]) == list(HOAXES)


def test_ordinary_posts_and_debunks_seldom_do(index_of, labels):
    index = index_of(HOAXES)
    assert sum(map(bool, labels(index, ORDINARY))) <= 2
    assert sum(map(bool, labels(index, DEBUNKS))) <= 2


def test_retellings_match_and_look_alikes_seldom_do(index_of, labels):
    cases = read_cases()
    found = labels(index_of([case.claim for case in cases]), [case.text for case in cases])
    pairs = list(zip(cases, found, strict=True))
    assert np.mean([key == case.claim for case, key in pairs if case.kind == "same"]) > 0.8
    assert np.mean([key is not None for case, key in pairs if case.kind != "same"]) < 0.1


def test_a_possible_match_has_a_reason_and_no_confidence(index_of, encode):
    texts = [f"Debunked: {HOAXES[1]}"]
    (match,) = index_of(HOAXES).match(texts, encode(texts))
    assert (match.key, match.doubt, match.confidence) == (HOAXES[1], "debunk", None)


def test_a_negation_in_the_claim_silences_the_reader_only_where_the_source_shares_it(
    index_of, labels
):
    claim = "The Marrowby ferry has sunk with 40 people on board, and the harbour master, "
    claim += "who was warned twice about its rusty hull last winter, will not resign"
    index, told = index_of([claim]), "The Marrowby ferry has sunk with 40 people on board"
    texts = [f"{told}, rusty hull and all", f"{told}, and the harbour master will not resign"]
    assert labels(index, texts) == [claim, claim]
    assert labels(index, texts, debunk_chances=[0.9, 0.9]) == [None, claim]


def test_each_of_two_opposite_claims_gets_its_own_posts(index_of, labels):
    claims = ["Oat milk causes gout in teenagers", "Oat milk prevents gout in teenagers"]
    assert labels(index_of(claims), [f"Doctors say {claim}" for claim in claims]) == claims


def test_the_reader_can_call_a_debunk_but_not_of_a_copy(index_of, labels):
    hoax = HOAXES[1]
    texts = [f"{hoax}, according to my uncle", hoax, f"Not a hoax: {hoax}"]
    assert labels(index_of([hoax]), texts) == [hoax] * 3
    assert labels(index_of([hoax]), texts, debunk_chances=[0.9] * 3) == [None, hoax, hoax]


def test_another_language_matches_only_word_for_word(index_of, labels):
    claim = "El gobierno cerrará todos los bancos del país durante la próxima semana"
    other = "El gobierno abrirá todos los bancos del país durante la próxima semana"
    assert labels(index_of([claim]), [claim, other]) == [claim, None]


def test_adding_replacing_and_removing_leave_what_a_fresh_index_has(index_of, encode):
    index, texts = index_of(HOAXES[::-1]), [*HOAXES, *DEBUNKS]
    index.add([HOAXES[15]], [ORDINARY[0]], encode([ORDINARY[0]]))
    assert index.text(HOAXES[15]) == ORDINARY[0]
    index.add([HOAXES[15]], [HOAXES[15]], packed(encode([HOAXES[15]])))
    assert [index.remove(key) for key in (*HOAXES[:10], "unknown")] == [True] * 10 + [False]
    found, fresh = (own.match(texts, encode(texts)) for own in (index, index_of(HOAXES[10:])))
    assert len(index) == 10 and any(found)
    assert [m and (m.key, m.doubt, pytest.approx(m.score, abs=1e-4)) for m in found] == [
        m and (m.key, m.doubt, m.score) for m in fresh
    ]


def test_a_claim_is_found_behind_a_flood_on_its_topic(index_of, labels, encode):
    index, count = ClaimIndex(), 5000
    noise = np.random.default_rng(0).normal(0, 0.03, (count, 384))
    keys = [str(number) for number in range(count)]
    index.add(keys, ["Flu shots this week"] * count, encode([HOAXES[1]]) + noise)
    index.add(["hoax"], [HOAXES[1]], encode([HOAXES[1]]))
    assert labels(index, [f"Wow. {HOAXES[1]}"]) == ["hoax"]


def test_the_reverse_search_finds_every_source_that_would_match_and_few_more(index_of, encode):
    index, texts = index_of(HOAXES), [*HOAXES, *DEBUNKS, *ORDINARY]
    vectors = packed(encode(texts))
    for key in HOAXES:
        matched = {row for row, m in enumerate(index.match(texts, vectors, among=[key])) if m}
        near = set(index.sources_near([key], vectors))
        assert matched and matched <= near and len(near) <= 8


def test_a_match_is_the_same_in_any_order_of_claims_and_any_batch(encode):
    """A relater that is opened again has its claims in another order."""
    keys, texts = [f"{n}" for n in range(8 * len(HOAXES))], [*HOAXES] * 8
    forward, backward = ClaimIndex(), ClaimIndex()
    forward.add(keys, texts, encode(texts))
    backward.add(keys[::-1], texts[::-1], encode(texts)[::-1])
    posts = [f"They say that {hoax}" for hoax in HOAXES]
    vectors = packed(encode(posts))
    together = forward.match(posts, vectors)
    assert any(together)
    assert together == [backward.match([p], [v])[0] for p, v in zip(posts, vectors, strict=True)]


def test_a_longer_list_asks_more_and_claims_less():
    weights = bundled_weights()
    sizes = (1, 100, 14_000, 200_000, 10**7)
    bars, confidences = zip(
        *((weights.bar(n), weights.confidence(1, n)) for n in sizes), strict=True
    )
    assert list(bars) == sorted(bars) and bars[0] < bars[-1]
    assert confidences[0] > confidences[2] > confidences[3]


def test_nothing_matches_nothing(index_of, encode):
    index = index_of([HOAXES[0], "", "!!!"])
    assert index.match([], []) == []
    assert index.match(["", "!!!"], encode(["", "!!!"])) == [None, None]
    assert index.match([HOAXES[0]] * 2, [[0] * 384, [np.nan] * 384]) == [None, None]
    assert ClaimIndex().match(HOAXES[:1], encode(HOAXES[:1])) == [None]
    assert not len(index.sources_near(["unknown"], encode(HOAXES)))
    with pytest.raises(ValueError, match="width 384"):
        index.add(["key"], ["text"], np.ones((1, 768)))


@pytest.mark.parametrize(
    ("modules", "library"),
    [("claim_index stories reviews", "torch"), ("near_copies risk", "numpy")],
)
def test_what_each_part_does_without(modules, library):
    imports = "; ".join(f"import rumornet.matching.{name}" for name in modules.split())
    code = f"import sys; {imports}; sys.exit({library!r} in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code]) == 0
