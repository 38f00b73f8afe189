"""Sentence vectors at a byte a number, and a table of rows by key."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float32]
Packed = NDArray[np.int8]

WIDTH = 384
"""Of the default sentence encoder."""
BLOCK_ROWS = 4096
"""How many packed vectors to widen at once."""
_GROWTH = 1.25


def unit(vectors: ArrayLike) -> Floats:
    """Of length 1, whatever their type and scale. One that is zero or not finite becomes zero."""
    floats = np.asarray(vectors, np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", floats, floats))[..., None]
    usable = np.isfinite(lengths) & (lengths > 0)
    result: Floats = np.divide(floats, lengths, out=np.zeros_like(floats), where=usable)
    return result


def packed(vectors: ArrayLike) -> Packed:
    """Keeps only the direction, to within a cosine of 0.9999. Packing again changes nothing."""
    floats = unit(vectors)
    peaks = np.abs(floats).max(-1, keepdims=True, initial=1e-9)
    result: Packed = np.rint(floats / peaks * 127).astype(np.int8)
    return result


def stacked(vectors: Iterable[bytes]) -> Packed:
    """Rows from the bytes of packed vectors."""
    return np.frombuffer(b"".join(vectors), np.int8).reshape(-1, WIDTH)


def scales(vectors: Packed) -> Floats:
    """What takes each to length 1. Products of bytes are exact in float32, so a cosine that is
    scaled afterwards does not depend on the order of rows or on the size of a batch."""
    result: Floats = np.reciprocal(np.sqrt(np.square(vectors, dtype=np.float32).sum(-1).clip(1)))
    return result


def unit_blocks(vectors: NDArray[Any]) -> Iterator[tuple[int, Floats]]:
    """Each block's first row, and its unit vectors."""
    for start in range(0, len(vectors), BLOCK_ROWS):
        yield start, unit(vectors[start : start + BLOCK_ROWS])


class KeyedRows:
    """Records with no gaps between them: the last takes the place of one that is removed."""

    def __init__(self, record: DTypeLike) -> None:
        self.keys: list[str] = []
        self.places: dict[str, int] = {}
        self._records = np.zeros(0, record)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, field: str) -> NDArray[Any]:
        return self._records[field][: len(self)]

    def put(self, key: str, record: tuple[Any, ...]) -> None:
        place = self.places.get(key, len(self))
        if place == len(self._records):
            self._resize()
        self._records[place] = record
        if place == len(self):
            self.places[key] = place
            self.keys.append(key)

    def remove(self, key: str) -> bool:
        if (place := self.places.pop(key, None)) is None:
            return False
        last_key = self.keys.pop()
        if last_key != key:
            self.keys[place], self.places[last_key] = last_key, place
            self._records[place] = self._records[len(self)]
        self._records[len(self)] = np.zeros((), self._records.dtype)
        if len(self._records) > max(2 * len(self), BLOCK_ROWS):
            self._resize()
        return True

    def _resize(self) -> None:
        records = np.zeros(int(len(self) * _GROWTH) + 16, self._records.dtype)
        records[: len(self)] = self._records[: len(self)]
        self._records = records
