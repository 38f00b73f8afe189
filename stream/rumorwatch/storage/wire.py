"""Internal records: a format version, then MessagePack. Each packs many items."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from rumorwatch.errors import StateError

FORMAT_VERSION = 3
"""Mail and requests only gain from format to format, so one decoder reads them all."""
MAX_RECORD_BYTES = 512 * 1024  # half of what a broker takes by default
_MAX_PACK_BYTES = MAX_RECORD_BYTES - 4096  # a page has a header too
_ITEMS_PER_PACK = 1000

_HEADER = bytes([FORMAT_VERSION])
_encode = msgspec.msgpack.Encoder().encode


def dump(value: Any) -> bytes:
    return _HEADER + _encode(value)


def load[Value](record: bytes | None, decoder: msgspec.msgpack.Decoder[Value], topic: str) -> Value:
    if not record:
        raise StateError(f"{topic} holds an empty record; only rumorwatch may write to it")
    if not 1 <= record[0] <= FORMAT_VERSION:
        raise StateError(
            f"{topic} holds a record of format {record[0]}; this release reads 1 to "
            f"{FORMAT_VERSION}. Run the release that wrote it, or a later one"
        )
    try:
        return decoder.decode(memoryview(record)[1:])
    except msgspec.DecodeError as error:
        raise StateError(f"{topic} holds a damaged record: {error}") from error


def packs(items: Iterable[Any]) -> Iterator[msgspec.Raw]:
    """The items in order, as encoded lists that each fit in a record."""
    remaining = iter(items)
    while chunk := list(islice(remaining, _ITEMS_PER_PACK)):
        yield from _fitted(chunk)


def _fitted(items: list[Any]) -> Iterator[msgspec.Raw]:
    encoded = _encode(items)
    if len(encoded) <= _MAX_PACK_BYTES or len(items) == 1:
        yield msgspec.Raw(encoded)
    else:
        size = len(items) // (len(encoded) // _MAX_PACK_BYTES + 1) or 1
        for start in range(0, len(items), size):
            yield from _fitted(items[start : start + size])
