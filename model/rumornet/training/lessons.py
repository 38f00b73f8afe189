"""What the reader is tuned on: which texts, with which answers, and how often each is shown."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer

from rumornet.corpora.made_up import made_up_posts, made_up_replies, relabelled_stances
from rumornet.corpora.posts import Row, read_set
from rumornet.text.plain import plain
from rumornet.text.stances import STANCES

# How many times each text is shown, on average. Where rumors and ordinary posts share their year,
# topic and platform, only the claim tells them apart, so those sets count most.
_SHOWINGS = {
    "noted": 1.7,
    "fact_checked": 1.0,
    "snopes_posts": 2.0,
    "topical_chatter": 1.0,
    "chatter": 0.15,
    "x_topic": 3.0,
    "arguments": 0.7,
    "sport": 0.8,
    "news": 1.2,
}
_LIKE_FOR_LIKE_SHOWINGS = 3.0
_CLAIM_SHOWINGS = 0.35
_NOTE_SHOWINGS = 0.2
_WRAPPED_SHOWINGS = 0.07
_STANCE_SHOWINGS: dict[str, dict[str, float]] = {
    "stance_rumoureval": dict(zip(STANCES, (0.0, 0.0, 1.0, 0.8), strict=True)),
    "stance_covid": dict(zip(STANCES, (0.0, 0.0, 0.0, 0.15), strict=True)),
}
_RELABELLED_SHOWINGS: dict[str, float] = dict(zip(STANCES, (2.0, 3.0, 3.0, 1.2), strict=True))
_MIDE22_ROLES = {"false": "claim", "true": "debunk", "other": "ordinary"}
_SAME_STORY_COSINE = 0.35
# One claim, denied and insisted on, so that neither its words nor "hoax" alone settle the answer.
_DENYING = (
    *("Fact check: there is no evidence that {}.", "No, it is not true that {}.", "FALSE: {}."),
    *("The claim that {} is false.", "Posts saying {} are a hoax. Please don't share them."),
    *('"{}" Nope. That has been debunked.', "A rumor is going round that {}. It never happened."),
    *("Officials deny reports that {}.", "Can't believe people fell for the story that {}."),
    *("Warning: a fake message claims {}.", "{}? Not true, we checked.", "Myth: {}."),
    *("You may have read that {}. It's made up.", "Stop spreading the lie that {}"),
)
_INSISTING = (
    *("Not a hoax: {}.", "This is not fake news. {}.", "BREAKING: {}", "Confirmed: {}!"),
    *("They called it a conspiracy theory, but {}.", "Fact: {}.", "Warning: {}. Please share."),
    *("The media won't tell you that {}", "Just read that {}. Unbelievable."),
)


class Lesson(NamedTuple):
    text: str
    answer: str
    """A role or a stance."""
    showings: float


def read_lessons(folder: Path, apart_from: Sequence[str], seed: int) -> list[Lesson]:
    """No claim is like a text in `apart_from`, so those stay fit to measure a model by."""
    lessons = [*_of_sources(folder, random.Random(seed)), *_of_replies(folder), *_made_up()]
    lessons = [lesson._replace(text=text) for lesson in lessons if (text := plain(lesson.text))]
    if not apart_from:
        return lessons
    texts = [lesson.text for lesson in lessons]
    words = TfidfVectorizer(stop_words="english").fit([*texts, *apart_from])
    nearest = (words.transform(texts) @ words.transform(apart_from).T).max(1).toarray().ravel()
    return [
        lesson
        for lesson, cosine in zip(lessons, nearest, strict=True)
        if lesson.answer not in ("claim", "debunk") or cosine < _SAME_STORY_COSINE
    ]


def _of_sources(folder: Path, draw: random.Random) -> Iterator[Lesson]:
    for name, showings in _SHOWINGS.items():
        role = "claim" if name in ("noted", "fact_checked", "snopes_posts") else "ordinary"
        for row in read_set(folder, name, "tuning"):
            yield Lesson(row.text, role, showings)
            if row.note:
                yield Lesson(row.note, "debunk", _NOTE_SHOWINGS)
    for row in read_set(folder, "mide22", "tuning"):
        yield Lesson(row.text, _MIDE22_ROLES[row.label], _LIKE_FOR_LIKE_SHOWINGS)
    for row in read_set(folder, "snopes_claims", "tuning"):
        yield from _of_claim(row, draw)


def _of_claim(row: Row, draw: random.Random) -> Iterator[Lesson]:
    claim = row.text.strip().removesuffix(".")
    # Snopes ends each with a full stop, which must not give them away.
    yield Lesson(claim + draw.choice((".", "", "", "!")), "claim", _CLAIM_SHOWINGS)
    yield Lesson(draw.choice(_DENYING).format(claim), "debunk", 2 * _WRAPPED_SHOWINGS)
    yield Lesson(draw.choice(_INSISTING).format(claim), "claim", _WRAPPED_SHOWINGS)


def _of_replies(folder: Path) -> Iterator[Lesson]:
    """The sets' own labels are noisy, and count any disagreement as a denial."""
    relabelled = relabelled_stances()
    for name, showings in _STANCE_SHOWINGS.items():
        for row in read_set(folder, name, "tuning"):
            if stance := relabelled.get(row.id):
                yield Lesson(row.text, stance, _RELABELLED_SHOWINGS[stance])
            else:
                yield Lesson(row.text, row.stance, showings[row.stance])


def _made_up() -> Iterator[Lesson]:
    for label, _, text in made_up_posts(for_fitting=False):
        yield Lesson(text, "claim" if label == "rumor" else label, _LIKE_FOR_LIKE_SHOWINGS)
    for text, stance in made_up_replies().items():
        yield Lesson(text, stance, _LIKE_FOR_LIKE_SHOWINGS)
