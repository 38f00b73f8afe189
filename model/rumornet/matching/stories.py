"""Grouping sources that make one claim, in one pass.

A source joins the story whose centre is nearest by meaning and wording together, or starts one.
A story's sums are whole numbers, so removing a source leaves no trace of it, and members restored
in any order give the same stories. Stories never merge or split, so an id keeps its meaning.
"""

import hashlib
import heapq
import math
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rumornet.matching.terms import wording_of
from rumornet.matching.vectors import packed, unit
from rumornet.matching.weights import bundled_weights

DEFAULT_CAPACITY = 100_000

_WHOLE = 1024  # the length of a member's vector, and of its words' weights
_LEAST_WORDS = 3
_MOST_WORDS = 32
_STORIES_SCANNED = 1000
_CANDIDATES = 8


class Closeness(NamedTuple):
    """`python -m benchmarks.stories --tune` compares settings."""

    least: float = 0.37
    wording_share: float = 0.5


class Member(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """All that is kept of a source, and all that `restore` needs. It has no text."""

    key: str
    story_id: str
    vector: bytes
    words: bytes
    """Hashes, in the order of their values."""


class Placed(NamedTuple):
    member: Member | None
    """None where the text is too short to make a claim."""
    evicted: list[Member]


@dataclass(slots=True)
class _Story:
    keys: dict[str, None] = field(default_factory=dict)
    vector_sum: NDArray[np.int64] | None = None
    """None while it has one member, as most do."""
    words_squared: int = 0


class Stories:
    def __init__(
        self, capacity: int = DEFAULT_CAPACITY, closeness: Closeness | None = None
    ) -> None:
        """Past `capacity` sources, the one that was added first goes."""
        self._capacity, self._closeness = capacity, closeness or Closeness()
        self._rarity = bundled_weights().vocabulary.rarity
        self._members: OrderedDict[str, Member] = OrderedDict()
        self._stories: dict[str, _Story] = {}
        self._word_sums: dict[int, dict[str, int]] = {}

    def __len__(self) -> int:
        """How many stories there are."""
        return len(self._stories)

    def story_of(self, key: str) -> str | None:
        member = self._members.get(key)
        return member.story_id if member else None

    def keys_in(self, story_id: str) -> list[str]:
        """Empty once the story has ended."""
        story = self._stories.get(story_id)
        return list(story.keys) if story else []

    def size_of(self, story_id: str) -> int:
        story = self._stories.get(story_id)
        return len(story.keys) if story else 0

    def members(self) -> Iterator[Member]:
        """The whole state, the oldest first."""
        return iter(self._members.values())

    def add(self, key: str, text: str, vector: ArrayLike) -> Placed:
        """The same source again changes nothing. With another text, it is placed afresh."""
        buckets = sorted({term.bucket for term in wording_of(text).terms})
        buckets = sorted(heapq.nlargest(_MOST_WORDS, buckets, key=self._rarity))
        new = Member(key, "", packed(vector).tobytes(), array("I", buckets).tobytes())
        if (old := self._members.get(key)) and old.words == new.words:
            return Placed(old, [])
        self.remove(key)
        if len(buckets) < _LEAST_WORDS:
            return Placed(None, [])
        member = msgspec.structs.replace(new, story_id=self._nearest(new) or self._new_id(key))
        return Placed(member, self.restore([member]))

    def add_alone(self, key: str, vector: ArrayLike) -> Placed:
        """In a story that no other source will join."""
        self.remove(key)
        member = Member(key, self._new_id(key), packed(vector).tobytes(), b"")
        return Placed(member, self.restore([member]))

    def restore(self, members: Iterable[Member]) -> list[Member]:
        """Puts members in the stories that they name. Returns any that had to make room."""
        for member in members:
            self.remove(member.key)
            story = self._stories.setdefault(member.story_id, _Story())
            if story.keys:
                story.vector_sum = self._vector_sum(story) + _whole_vector(member)
            story.keys[member.key] = None
            self._members[member.key] = member
            self._count_words(member, story, 1)
        evicted = []
        while len(self._members) > self._capacity:
            evicted.append(next(self.members()))
            self.remove(evicted[-1].key)
        return evicted

    def remove(self, key: str) -> Member | None:
        if (member := self._members.pop(key, None)) is None:
            return None
        story = self._stories[member.story_id]
        del story.keys[key]
        self._count_words(member, story, -1)
        several = len(story.keys) > 1
        story.vector_sum = self._vector_sum(story) - _whole_vector(member) if several else None
        if not story.keys:
            del self._stories[member.story_id]
        return member

    def _nearest(self, member: Member) -> str | None:
        least, wording_share = self._closeness
        words, vector = self._word_weights(member), _whole_vector(member)
        sums = [(self._word_sums[word], words[word]) for word in words if word in self._word_sums]
        ranked = []
        for story_id in self._candidates(sums):
            story = self._stories[story_id]
            centre = self._vector_sum(story)
            wording = sum(weight * by_story.get(story_id, 0) for by_story, weight in sums)
            product = (1 - wording_share) * int(centre @ vector) + wording_share * wording
            squared = (1 - wording_share) * int(centre @ centre)
            squared += wording_share * story.words_squared
            ranked.append((product / _WHOLE / math.sqrt(squared or 1), story_id))
        closeness, story_id = max(ranked, default=(-1.0, ""))
        return story_id if closeness >= least else None

    def _candidates(self, sums: list[tuple[dict[str, int], int]]) -> list[str]:
        """By the words that fewest stories have, so that the cost hardly grows with the stories."""
        shared: defaultdict[str, int] = defaultdict(int)
        scanned = 0
        for by_story, weight in sorted(sums, key=lambda pair: len(pair[0])):
            if (scanned := scanned + len(by_story)) > _STORIES_SCANNED and shared:
                break
            for story_id, total in by_story.items():
                shared[story_id] += weight * total
        ranks = ((n * n / self._stories[key].words_squared, key) for key, n in shared.items())
        return [story_id for _, story_id in heapq.nlargest(_CANDIDATES, ranks)]

    def _vector_sum(self, story: _Story) -> NDArray[np.int64]:
        if story.vector_sum is None:
            return _whole_vector(self._members[next(iter(story.keys))])
        return story.vector_sum

    def _word_weights(self, member: Member) -> dict[int, int]:
        rarities = {word: self._rarity(word) for word in array("I", member.words)}
        length = math.hypot(*rarities.values())
        return {word: round(_WHOLE * rarity / length) for word, rarity in rarities.items()}

    def _count_words(self, member: Member, story: _Story, sign: int) -> None:
        for word, weight in self._word_weights(member).items():
            by_story = self._word_sums.setdefault(word, {})
            before = by_story.pop(member.story_id, 0)
            after = before + sign * weight
            story.words_squared += after**2 - before**2
            if after:
                by_story[member.story_id] = after
            elif not by_story:
                del self._word_sums[word]

    def _new_id(self, key: str) -> str:
        """A hash, since the story can outlive its first source."""
        story_id = key
        while story_id == key or story_id in self._stories:
            story_id = hashlib.blake2b(story_id.encode(), digest_size=8).hexdigest()
        return story_id


def _whole_vector(member: Member) -> NDArray[np.int64]:
    whole: NDArray[np.int64] = np.rint(unit(np.frombuffer(member.vector, np.int8)) * _WHOLE).astype(
        np.int64
    )
    return whole
