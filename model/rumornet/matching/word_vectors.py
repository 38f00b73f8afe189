"""A vector from wording alone, for a text that the sentence encoder cannot read.

To the encoder, any two posts in another language look alike, so they would share stories and
reviews. By these vectors, copies are near and other posts are not.
"""

from hashlib import shake_128
from itertools import pairwise

import numpy as np

from rumornet.matching.terms import wording_of
from rumornet.matching.vectors import WIDTH, Packed, packed


def word_vector(text: str) -> Packed:
    stems = [term.stem for term in wording_of(text).terms]
    parts = {*stems, *map(" ".join, pairwise(stems))} or {text}
    noise = b"".join(shake_128(part.encode()).digest(WIDTH) for part in parts)
    return packed((np.frombuffer(noise, np.int8).reshape(-1, WIDTH) + 0.5).sum(0))
