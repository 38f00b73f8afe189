from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.matching.near_copies import copy_keys
from tests.made_up_claims import HOAXES, ORDINARY
from tests.matching.edits import EDITS


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_most_edited_copies_share_a_key(edit):
    random = Random(0)
    kept = [set(copy_keys(text)) & set(copy_keys(edit(text, random))) for text in HOAXES * 5]
    assert sum(map(bool, kept)) >= 0.7 * len(kept)


def test_forty_copies_gather_under_one_key():
    random = Random(0)
    for hoax in HOAXES:
        copies = [random.choice(list(EDITS.values()))(hoax, random) for _ in range(40)]
        assert max(Counter(key for copy in copies for key in copy_keys(copy)).values()) >= 20


def test_styled_and_invisible_letters_change_nothing():
    styled = HOAXES[1].replace("flu", "\uff46l\u200bu")
    assert copy_keys(styled) == copy_keys(HOAXES[1]) != ()


def test_different_posts_share_none():
    keys = [key for text in HOAXES + ORDINARY for key in copy_keys(text)]
    assert len(set(keys)) == len(keys) > 100


@pytest.mark.parametrize(
    "text",
    ["", "good morning", "Good morning everyone, have a wonderful day!", "ha ha ha ha ha", "@a @b"],
)
def test_a_text_that_says_little_has_none(text):
    assert copy_keys(text) == ()


@given(st.text(st.characters()))
def test_any_text_has_three_keys_or_none(text):
    assert len(copy_keys(text)) in (0, 3)
