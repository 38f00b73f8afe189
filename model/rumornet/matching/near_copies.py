"""Keys that lightly edited copies of a post share. It is cheap enough for every lone post."""

import re
import unicodedata
from itertools import combinations
from zlib import crc32

from rumornet.matching.terms import FILLERS, listed
from rumornet.text.words import words

_LEAST_WORDS = 4
_LOWEST_HASHES = 3
_CHARACTERS_READ = 600
_NOT_WORDING = re.compile(
    r"https?://\S*|pic\.twitter\.com\S*|@[\w.]+|&\w+;|[\u00ad\u200b-\u200f\u2060]"
)
_ASCII_WORDS = bytes(code if chr(code).isalnum() or code > 127 else 32 for code in range(256))
_PLEASANTRIES = listed("""
    good morning afternoon evening night day weekend everyone everybody friends happy birthday
    thank thanks hello hope great nice beautiful wonderful lovely blessed love much lol omg wow
    please share url user
""")
_SKIPPED = frozenset(word.encode() for word in (*FILLERS, *_PLEASANTRIES))


def copy_keys(text: str) -> tuple[int, ...]:
    """Three 64-bit keys, or none for a text that says too little. Copies share at least one.

    Each pair of neighbouring words is hashed, and each key joins two of the three lowest hashes.
    An edit seldom disturbs two of them. The keys are the same in every process.
    """
    text = text[:_CHARACTERS_READ]
    if not text.isascii():
        text = _NOT_WORDING.sub("", text)
        if not text.isascii():
            text = " ".join(words(unicodedata.normalize("NFKC", text)))
    elif "@" in text or "://" in text or "&" in text or "pic." in text:  # far quicker than `sub`
        text = _NOT_WORDING.sub("", text)
    parts = text.lower().encode().translate(_ASCII_WORDS).split()
    said = [word for word in parts if word not in _SKIPPED]
    if len(set(said)) < _LEAST_WORDS:
        return ()
    lowest = sorted(set(map(crc32, said[1:], map(crc32, said), strict=False)))
    return tuple([low << 32 | high for low, high in combinations(lowest[:_LOWEST_HASHES], 2)])
