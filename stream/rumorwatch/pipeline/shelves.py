"""Collections that may be too large for memory: what is unsaved is held, and the rest is read."""

import heapq
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from itertools import islice
from operator import itemgetter
from typing import Any, Protocol

import msgspec

Changes = dict[bytes, bytes | None]
"""New values by key. None deletes."""

RECORD_BYTES = 400
"""About what a record takes in memory, beyond its encoded size."""
_MOST_KNOWN_KEYS = 20_000

encode = msgspec.msgpack.Encoder().encode


class Store(Protocol):
    """Where a shard's saved state is read from."""

    def get(self, key: bytes) -> bytes | None: ...

    def scan(self, prefix: bytes, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """In the order of the keys."""

    def write(self, changes: Mapping[bytes, bytes | None]) -> None:
        """All or none."""

    def clear(self) -> None: ...


class MemoryStore:
    """For state that is small, or that is never saved."""

    def __init__(self) -> None:
        self.records: dict[bytes, bytes] = {}
        self.get: Callable[[bytes], bytes | None] = self.records.get

    def scan(self, prefix: bytes, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return iter(
            sorted(r for r in self.records.items() if r[0].startswith(prefix) and r[0] > after)
        )

    def write(self, changes: Mapping[bytes, bytes | None]) -> None:
        for key, value in changes.items():
            if value is None:
                self.records.pop(key, None)
            else:
                self.records[key] = value

    def clear(self) -> None:
        self.records.clear()


class Shelves:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.changed: dict[bytes, Shelf[Any]] = {}
        self.unsaved = 0
        self.read_bytes = 0

    def open[Value](self, prefix: bytes, decode: Callable[[bytes], Value]) -> Shelf[Value]:
        shelf = self.changed.get(prefix)
        return Shelf(self, prefix, decode) if shelf is None else shelf

    def take_changes(self, changes: Changes) -> None:
        for shelf in self.changed.values():
            shelf.take_changes(changes)
        self.changed, self.unsaved = {}, 0


class Shelf[Value](MutableMapping[str, Value]):
    """The records whose keys start with one prefix. No value is None, and deleting never fails."""

    __slots__ = ("_changed", "_decode", "_saved_keys", "_shelves", "prefix")

    def __init__(
        self, shelves: Shelves, prefix: bytes, decode: Callable[[bytes], Value], new: bool = False
    ) -> None:
        self.prefix = prefix
        self._shelves, self._decode = shelves, decode
        self._changed: dict[str, Value | None] = {}
        self._saved_keys: set[str] | None = set() if new else None
        """Known only while it is new and small. It spares a read for each key that is absent."""

    def get(self, key: str) -> Value | None:  # type: ignore[override]
        if key in self._changed:
            return self._changed[key]
        if self._saved_keys is not None and key not in self._saved_keys:
            return None
        record = self._shelves.store.get(self.prefix + key.encode())
        return None if record is None else self._decode(record)

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> Value:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: Value | None) -> None:
        shelves = self._shelves
        if not self._changed:
            shelves.changed[self.prefix] = self
        self._changed[key] = value
        shelves.unsaved += 1

    def __delitem__(self, key: str) -> None:
        self[key] = None

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.after(""))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def values(self) -> Iterator[Value]:  # type: ignore[override]
        return (value for _, value in self.after(""))

    def some_after(self, key: str, count: int) -> list[tuple[str, Value]]:
        return list(islice(self.after(key), count))

    def after(self, key: str) -> Iterator[tuple[str, Value]]:
        """In the order of the keys, so that it does not matter what has been saved."""
        held = sorted(
            ((k, value) for k, value in self._changed.items() if k > key and value is not None),
            key=itemgetter(0),
        )
        if self._saved_keys is not None and not self._saved_keys:
            return iter(held)
        return heapq.merge(held, self._saved_after(key), key=itemgetter(0))

    def take_changes(self, changes: Changes) -> None:
        prefix, changed, self._changed = self.prefix, self._changed, {}
        for key, value in changed.items():
            changes[prefix + key.encode()] = None if value is None else encode(value)
        if self._saved_keys is not None:
            self._saved_keys.update(changed)
            if len(self._saved_keys) > _MOST_KNOWN_KEYS:
                self._saved_keys = None

    def _saved_after(self, key: str) -> Iterator[tuple[str, Value]]:
        shelves, prefix = self._shelves, self.prefix
        for saved_key, record in shelves.store.scan(prefix, prefix + key.encode()):
            if (name := saved_key[len(prefix) :].decode()) not in self._changed:
                shelves.read_bytes += len(record)
                yield name, self._decode(record)
