"""Each rule, on made-up pairs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.matching.conflicts import conflict
from rumornet.matching.terms import wording_of
from rumornet.matching.weights import bundled_weights

BEES = "Solar panels have killed 9,000 bees in Kent"
WATER = "The water in Redfield is not safe"


def between(source, claim):
    return conflict(wording_of(source), wording_of(claim), bundled_weights().vocabulary)


@pytest.mark.parametrize(
    ("source", "claim", "expected"),
    [
        (f"Hoax: {BEES}", BEES, "debunk"),
        (BEES, f"Hoax: {BEES}", "debunk"),
        (f"Not a hoax, they said. Well, it is fake. {BEES}", BEES, "debunk"),
        ("Solar panels haven't killed 9,000 bees in Kent", BEES, "negation"),
        ("The water in Redfield is safe", WATER, "negation"),
        ("Have solar panels killed 9,000 bees in Kent?", BEES, "question"),
        ("Solar panels have saved 9,000 bees in Kent", BEES, "opposite"),
        ("Coffee prevents gout", "Coffee causes gout", "opposite"),
        ("The mayor voted for the dam", "The mayor voted against the dam", "opposite"),
        ("Solar panels have killed 12 bees in Kent", BEES, "number"),
        ("Solar panels have killed 9,000 bees in Texas", BEES, "name"),
        ("solar panels have killed 9,000 bees in texas", BEES, "name"),
        ("Actor Tom Wexley has died", "Actor Tom Garrick has died", "name"),
        ("Russia invaded Finland", "Finland invaded Russia", "roles"),
        ("Solar panels attract 9,000 bees in Kent", BEES, "no_allegation"),
    ],
)
def test_a_look_alike_conflicts(source, claim, expected):
    assert between(source, claim) == expected


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        (f"Not a hoax: {BEES}", BEES),
        (f"NOT A HOAX {BEES}", BEES),
        (f"This isn't fake news!! {BEES}", BEES),
        (f"They call it a myth, but {BEES}", BEES),
        (f"{BEES}. I will not be silent", BEES),
        ("9k bees dead in #Kent thanks to #SolarPanels", BEES),
        ("Solar panels have killed nearly 10,000 bees in Kent", BEES),
        ("Redfield's water isn't safe", WATER),
        ("They faked the Mars landing", "The Mars landing was faked"),
        ("Russia was invaded by Finland", "Finland invaded Russia"),
        ("The mayor did not sign the treaty", "The mayor refused to sign the treaty"),
        ("Garrick has died", "Actor Tom Garrick has died"),
    ],
)
def test_another_telling_does_not(source, claim):
    assert between(source, claim) is None


@given(st.text() | st.from_regex(r"([0-9.,]{1,400}|not|a|hoax|million|-|[ ?#@])*", fullmatch=True))
def test_no_text_conflicts_with_itself(text):
    assert between(text, text) is None
