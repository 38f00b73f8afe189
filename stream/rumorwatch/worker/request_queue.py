"""The requests that a scorer has read and not yet scored, in the order that helps most."""

from collections import Counter, OrderedDict
from collections.abc import Container, Hashable
from dataclasses import dataclass

from rumorwatch.pipeline.messages import Look

_MOST_BYTES = 128 * 2**20
_OVERHEAD_BYTES = 600
_ENCODINGS_PER_BATCH = 4
_SKIPPABLE = ("checkpoint", "growth")


@dataclass(slots=True)
class _Request:
    look: Look
    record: bytes


class RequestQueue[Partition: Hashable]:
    """First looks go first. While more than a batch waits, overtaken checkpoints are skipped.

    Claims are encoded only while no look waits.
    """

    def __init__(self) -> None:
        self._first: OrderedDict[tuple[Partition, int], _Request] = OrderedDict()
        self._later: OrderedDict[tuple[Partition, int], _Request] = OrderedDict()
        self._claims: OrderedDict[tuple[Partition, int], bytes] = OrderedDict()
        self._waiting: Counter[str] = Counter()
        self._newest: dict[str, int] = {}
        """For each cascade that waits, its highest revision that is sure to give an alert."""
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._first) + len(self._later) + len(self._claims)

    @property
    def is_full(self) -> bool:
        return self._bytes > _MOST_BYTES

    def add(self, partition: Partition, offset: int, look: Look | None, record: bytes) -> None:
        if look is None:  # the relater sends only a few at a time, so their bytes do not count
            self._claims[partition, offset] = record
            return
        place, cascade_id = (partition, offset), look.cascade_id
        if place in self._first or place in self._later:  # a rebalance has rewound the reader
            return
        # It may not pass a request of its own cascade, whose answer would then be too late.
        lane = self._first if look.first and not self._waiting[cascade_id] else self._later
        lane[place] = _Request(look, record)
        self._waiting[cascade_id] += 1
        if look.trigger != "feedback":
            self._newest[cascade_id] = max(look.revision, self._newest.get(cascade_id, 0))
        self._bytes += len(record) + _OVERHEAD_BYTES

    def take(self, limit: int) -> tuple[list[bytes], int]:
        """A batch of records, and how many were skipped on the way."""
        if not (looks := len(self._first) + len(self._later)):
            count = min(len(self._claims), _ENCODINGS_PER_BATCH)
            return [self._claims.popitem(last=False)[1] for _ in range(count)], 0
        behind, batch, skipped = looks > limit, list[bytes](), 0
        while len(batch) < limit and (lane := self._first or self._later):
            request = lane.popitem(last=False)[1]
            look = request.look
            overtaken = self._newest.get(look.cascade_id, 0) > look.revision
            if behind and overtaken and look.trigger in _SKIPPABLE and not look.first:
                skipped += 1
            else:
                batch.append(request.record)
            self._release(request)
        return batch, skipped

    def keep_only(self, partitions: Container[Partition]) -> None:
        for lane in (self._first, self._later):
            for place in [place for place in lane if place[0] not in partitions]:
                self._release(lane.pop(place))
        self._claims = OrderedDict(
            pair for pair in self._claims.items() if pair[0][0] in partitions
        )

    def lowest_offsets(self) -> dict[Partition, int]:
        lowest: dict[Partition, int] = {}
        for partition, offset in (*self._first, *self._later, *self._claims):
            if offset < lowest.get(partition, offset + 1):
                lowest[partition] = offset
        return lowest

    def _release(self, request: _Request) -> None:
        cascade_id = request.look.cascade_id
        self._bytes -= len(request.record) + _OVERHEAD_BYTES
        self._waiting[cascade_id] -= 1
        if not self._waiting[cascade_id]:
            del self._waiting[cascade_id]
            self._newest.pop(cascade_id, None)
