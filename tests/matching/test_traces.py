import random

import pytest

from rumornet.matching.traces import Traces, trace_of
from rumornet.matching.vectors import unit
from rumornet.matching.word_vectors import word_vector
from tests.made_up_claims import DEBUNKS, HOAXES, ORDINARY
from tests.matching.edits import EDITS
from tests.matching.look_alikes import read_cases


def sure_key(claims, text, debunk_chance=0.0):
    traces = Traces()
    for claim in claims:
        traces.put(claim, trace_of(claim))
    match = traces.match(text, len(claims), debunk_chance)
    return match.key if match and match.sure else None


@pytest.mark.parametrize(
    "edit", ["mention, link and emoji", "capitals and marks", "an opening and a hashtag"]
)
def test_a_copy_matches_the_trace_of_a_deleted_claim(edit):
    copies = [EDITS[edit](hoax, random.Random(0)) for hoax in HOAXES]
    assert [sure_key(HOAXES, copy) for copy in copies] == list(HOAXES)


def test_look_alikes_debunks_and_ordinary_posts_do_not():
    cases = [case for case in read_cases() if case.kind != "same"]
    taken = [case for case in cases if sure_key([case.claim], case.text)]
    assert len(taken) <= 1  # a scornful copy, which only the reader can tell
    assert not [case for case in taken if sure_key([case.claim], case.text, debunk_chance=0.9)]
    assert not [text for text in (*DEBUNKS, *ORDINARY) if sure_key(HOAXES, text)]


def test_by_their_words_only_copies_are_near_in_another_language():
    sunk, copy, other = (
        unit(word_vector(text))
        for text in (
            "El ferry de Marrowby se ha hundido con cuarenta personas a bordo",
            "Urgente: el ferry de Marrowby se ha hundido con cuarenta personas a bordo",
            "La biblioteca de Lindow abre el lunes con un nuevo jardín de lectura",
        )
    )
    assert sunk @ copy > 0.9
    assert sunk @ other < 0.25
