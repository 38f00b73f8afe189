"""Cutting JSON into records without parsing it, so that a bad record costs no other.

Of a record over the limit, only enough is kept for it to be refused.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from rumorwatch.formats import MAX_RECORD_BYTES
from rumorwatch.sources.batch import Line
from rumorwatch.sources.containers import READ_BYTES

_IN_STRING = rb'(?:[^"\\\n]++|\\.)*+'
# To the next bracket, or else to the end: which may be in a string, and just after a backslash.
_TO_BRACKET = re.compile(
    rb'(?s)(?:[^"{}\[\]]++|"%s["\n])*+(?:([{}\[\]])|(")%s(\\?))?' % (_IN_STRING, _IN_STRING)
)
_BETWEEN = re.compile(rb"[\s,;\[\]]*+")
_JOINT = re.compile(rb"\}[ \t\r]*+\{")


def by_line(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    """A line may have several objects back to back, as joining two files leaves them."""
    number, unfinished, rest_of_file = 1, bytearray(), iter(chunks)
    for chunk in rest_of_file:
        *values, rest = chunk.split(b"\n")
        if values:
            values[0], unfinished = bytes(unfinished) + values[0], bytearray()
            lines = [Line(at, value) for at, value in enumerate(values, number) if value.strip()]
            yield _apart(lines) if _JOINT.search(chunk) or _JOINT.search(values[0]) else lines
            number += len(values)
        if len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += rest
            if len(unfinished) > MAX_RECORD_BYTES and _is_joined(unfinished):
                pieces = (
                    unfinished[at : at + READ_BYTES] for at in range(0, len(unfinished), READ_BYTES)
                )
                yield from by_object(chain(map(bytes, pieces), rest_of_file), number)
                return
    if unfinished.strip():
        yield _apart([Line(number, bytes(unfinished))])


def _is_joined(value: bytes | bytearray) -> bool:
    return value.lstrip().startswith(b"{") and _JOINT.search(value) is not None


def _apart(lines: list[Line]) -> list[Line]:
    found: list[Line] = []
    for line in lines:
        if _is_joined(line.value):
            found += chain.from_iterable(by_object([line.value], line.number))
        else:
            found.append(line)
    return found


def by_event(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    """A server-sent event stream: each `data:` line joins the `event:` line before it."""
    event = b""
    for lines in by_line(chunks):
        records = []
        for line in lines:
            if line.value.startswith(b"event:"):
                event = line.value[:100]
            else:
                joined = line.value.startswith(b"data:")
                records.append(Line(line.number, event + b"\n" + line.value) if joined else line)
        yield records


def by_object(chunks: Iterable[bytes], number: int = 1) -> Iterator[list[Line]]:
    """The objects of a JSON array, or objects one after another. Each byte is scanned once."""
    held, first, depth = bytearray(), number, 0
    reopening = b""  # puts the scan back inside the string that the last chunk ended in
    for chunk in chunks:
        data, lines = reopening + chunk, []
        scanned, start, reopening = 0, len(reopening), b""
        while scanned < len(data):
            if not depth and not held and (gap := _BETWEEN.match(data, start)):
                first = number = number + data.count(b"\n", start, gap.end())
                start = scanned = gap.end()
            found = _TO_BRACKET.match(data, scanned)
            if not found or not found[1]:
                reopening = found[2] + found[3] if found and found[2] else b""
                break
            scanned = found.end()
            if depth or (not held and found.start(1) == start):
                depth += 1 if found[1] in b"{[" else -1
            else:
                scanned -= 1  # what comes before the bracket is no object, and will be rejected
            if depth <= 0:
                lines.append(Line(first, bytes(held) + data[start:scanned]))
                number += data.count(b"\n", start, scanned)
                held, start, depth = bytearray(), scanned, 0
        if len(held) <= MAX_RECORD_BYTES:
            held += data[start:]
        number += data.count(b"\n", start)
        yield lines
    if held.strip():
        yield [Line(first, bytes(held))]
