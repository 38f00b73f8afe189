"""Whether a source is written in something that the model was trained on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any, Literal

import py3langid
import regex

from rumornet.text.plain import plain
from rumornet.text.writing import Writing

Unreadable = Literal["no_source_text", "unsupported_language"]

_MIN_SHARE = 0.03
_MIN_KNOWN_LETTERS = 0.25
_WRITTEN_AS = {"wuu": "zh", "yue": "zh"}  # too alike in writing to tell apart in one post
# In nats. Posts are short, so the likeliest language is often wrong, but seldom by this much.
_FOREIGN_MARGIN = 20
# A foreign name says nothing of the language round it.
_ACCENTED_NAME = regex.compile(r"\b(?=\w*[^\P{Latin}a-zA-Z])\p{Lu}\p{Ll}+\b")


@cache
def load_languages() -> Future[object]:
    """Starts to unpack the identifier's tables, which takes another core most of a second."""
    return ThreadPoolExecutor(1).submit(py3langid.classify, "")


def _identifier() -> Any:
    load_languages().exception()  # waits; after a failure, py3langid tries again at its next call
    return py3langid


def learn_writing(sources: Sequence[str]) -> Writing:
    texts = [plain(text).lower() for text in sources]
    scripts = [script for text in texts for script, _ in _letters_by_script(text).most_common(1)]
    return Writing(_common(scripts), _common([_likelihoods(text)[0][0] for text in texts]))


@lru_cache(maxsize=4096)
def reason_to_abstain(source: str, known: Writing) -> Unreadable | None:
    text = plain(source)
    letters = _letters_by_script(text)
    if not letters:
        return "no_source_text"
    if sum(letters[script] for script in known.scripts) < _MIN_KNOWN_LETTERS * letters.total():
        return "unsupported_language"
    text = (text if text.isascii() else _ACCENTED_NAME.sub("", text)).lower()
    if _identifier().classify(text)[0] in known.languages:  # the usual case needs no ranking
        return None
    ranked = _likelihoods(text)
    nearest = next((value for name, value in ranked if name in known.languages), ranked[0][1])
    return "unsupported_language" if ranked[0][1] - nearest > _FOREIGN_MARGIN else None


def _common(names: list[str]) -> tuple[str, ...]:
    counts = Counter(names)
    return tuple(sorted(name for name in counts if counts[name] >= _MIN_SHARE * len(names)))


def _likelihoods(text: str) -> list[tuple[str, float]]:
    """Languages with their log likelihoods, the likeliest first."""
    return [(_WRITTEN_AS.get(name, name), value) for name, value in _identifier().rank(text)]


def _letters_by_script(text: str) -> Counter[str]:
    """A script is such as LATIN or CJK."""
    return Counter(map(_script, filter(str.isalpha, text)))


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
