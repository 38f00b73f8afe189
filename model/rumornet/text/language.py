"""Whether a source is written in something that the model was trained on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import py3langid

from rumornet.text.normalizing import own_words
from rumornet.text.writing import Writing

Unreadable = Literal["no_source_text", "unsupported_language"]

_MIN_SHARE = 0.03
_MIN_KNOWN_LETTERS = 0.25
_WRITTEN_AS = {"wuu": "zh", "yue": "zh"}  # too alike in writing to tell apart in one post
# In nats. Posts are short, so the likeliest language is often wrong, but seldom by this much.
_FOREIGN_MARGIN = 20


def learn_writing(normalized: Sequence[str]) -> Writing:
    texts = [own_words(text) for text in normalized]
    scripts = [script for text in texts for script, _ in _letters_by_script(text).most_common(1)]
    return Writing(_common(scripts), _common([_likelihoods(text)[0][0] for text in texts]))


@lru_cache(maxsize=4096)
def reason_to_abstain(normalized: str, known: Writing) -> Unreadable | None:
    text = own_words(normalized)
    letters = _letters_by_script(text)
    if not letters:
        return "no_source_text"
    if sum(letters[script] for script in known.scripts) < _MIN_KNOWN_LETTERS * letters.total():
        return "unsupported_language"
    ranked = _likelihoods(text)
    nearest = next((value for name, value in ranked if name in known.languages), ranked[0][1])
    return "unsupported_language" if ranked[0][1] - nearest > _FOREIGN_MARGIN else None


def _common(names: list[str]) -> tuple[str, ...]:
    counts = Counter(names)
    return tuple(sorted(name for name in counts if counts[name] >= _MIN_SHARE * len(names)))


def _likelihoods(text: str) -> list[tuple[str, float]]:
    """Languages with their log likelihoods, the likeliest first."""
    return [(_WRITTEN_AS.get(name, name), value) for name, value in py3langid.rank(text)]


def _letters_by_script(text: str) -> Counter[str]:
    """A script is such as LATIN or CJK."""
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text))
    return Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
