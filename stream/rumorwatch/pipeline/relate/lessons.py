"""What reviews teach: one lesson for each reviewed cascade or story that the model has scored."""

from collections.abc import Sequence

import msgspec

from rumornet.matching.reviews import Reviews
from rumornet.matching.vectors import stacked
from rumorwatch.pipeline.shelves import Shelves


class Lesson(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """It has no text, and outlives its cascade. Stored by position."""

    vector: bytes
    model_risk: float
    concerning: bool


class Lessons:
    def __init__(self, shelves: Shelves) -> None:
        self._shelf = shelves.open(b"rl", msgspec.msgpack.Decoder(Lesson).decode)
        self.reviews = Reviews()
        self._reviewed: set[str] = set()
        for cascade_id, lesson in self._shelf.after(""):
            self._index(cascade_id, lesson)

    def get(self, cascade_id: str) -> Lesson | None:
        return self._shelf[cascade_id] if cascade_id in self._reviewed else None

    def put(self, cascade_id: str, lesson: Lesson | None) -> bool:
        """None withdraws it. Returns whether anything changed."""
        if lesson == self.get(cascade_id):
            return False
        self._shelf[cascade_id] = lesson
        self._index(cascade_id, lesson)
        return True

    def shifts(self, cascade_ids: Sequence[str], vectors: Sequence[bytes]) -> list[float]:
        """Of each one's log odds, by the reviews of others."""
        rows = stacked(vectors)
        shifts = self.reviews.shifts(rows)
        for at, cascade_id in enumerate(cascade_ids):
            if own := self.get(cascade_id):
                self._index(cascade_id, None)
                (shifts[at],) = self.reviews.shifts(rows[at : at + 1])
                self._index(cascade_id, own)
        return [round(shift, 3) for shift in shifts]

    def _index(self, cascade_id: str, lesson: Lesson | None) -> None:
        if lesson:
            vector = stacked([lesson.vector])[0]
            self.reviews.put(cascade_id, vector, lesson.model_risk, lesson.concerning)
            self._reviewed.add(cascade_id)
        else:
            self.reviews.withdraw(cascade_id)
            self._reviewed.discard(cascade_id)
