"""How much memory an Avro schema can make of a little input.

Field names, nulls and nested records take no bytes in a record, so its length alone bounds nothing.
"""

from collections.abc import Mapping
from math import ceil
from typing import Any, NamedTuple

_VALUE_BYTES = 64
_RECORD_BYTES = 192


class _Part(NamedTuple):
    """What a type always takes, whatever its unions, arrays and maps then hold."""

    memory: int
    reads: int


def cost_of_a_read(schema: Any, named: Mapping[str, Any]) -> int:
    """About the most bytes of objects and JSON that come of each read of the input."""
    parts: dict[str, _Part] = {}
    # Each type that the input can choose or repeat, with the reads that doing so takes.
    chosen: list[tuple[Any, int]] = [(schema, 1)]

    def part_of(node: Any) -> _Part:
        if isinstance(node, list):
            chosen.extend((branch, 1) for branch in node)
            return _Part(_VALUE_BYTES, 1)
        kind = node if isinstance(node, str) else node["type"]
        if kind in named:
            if kind not in parts:
                parts[kind] = part_of(named[kind])
            return parts[kind]
        if kind in ("record", "error"):
            fields = [part_of(field["type"]) for field in node["fields"]]
            names = sum(len(field["name"]) for field in node["fields"])
            memory = _RECORD_BYTES + names + sum(field.memory for field in fields)
            return _Part(memory, sum(field.reads for field in fields))
        if kind == "enum":
            return _Part(_VALUE_BYTES + max(map(len, node["symbols"]), default=0), 1)
        if kind == "array":
            chosen.append((node["items"], 0))
        elif kind == "map":
            chosen.append((node["values"], 1))
        empty = kind == "null" or (kind == "fixed" and not node["size"])
        return _Part(_VALUE_BYTES, 0 if empty else 1)

    most = 1
    while chosen:
        node, reads = chosen.pop()
        part = part_of(node)
        if not (reads := reads + part.reads):
            raise ValueError("it has an array whose items take no bytes, so nothing bounds it")
        most = max(most, ceil(part.memory / reads))
    return most
