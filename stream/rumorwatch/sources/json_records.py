"""Cutting JSON into records without parsing it, so that a bad record costs no other."""

import re
from collections.abc import Iterable, Iterator

from rumorwatch.formats import MAX_RECORD_BYTES
from rumorwatch.sources.batch import Line

_TO_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|"(?:[^"\\\n]++|\\.)*+["\n])*+([{}\[\]])')
_BETWEEN = re.compile(rb"[\s,\[\]]*+")


def by_line(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    number, unfinished = 1, bytearray()
    for chunk in chunks:
        *values, rest = chunk.split(b"\n")
        if values:
            values[0], unfinished = bytes(unfinished) + values[0], bytearray()
        if len(unfinished) <= MAX_RECORD_BYTES:  # which is enough for it to be refused
            unfinished += rest
        yield [Line(at, value) for at, value in enumerate(values, number) if value.strip()]
        number += len(values)
    if unfinished.strip():
        yield [Line(number, bytes(unfinished))]


def by_event(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    """A server-sent event stream: each `data:` line joins the `event:` line before it."""
    event = b""
    for lines in by_line(chunks):
        records = []
        for line in lines:
            if line.value.startswith(b"event:"):
                event = line.value
            else:
                joined = line.value.startswith(b"data:")
                records.append(Line(line.number, event + b"\n" + line.value) if joined else line)
        yield records


def by_object(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    """The objects of a JSON array, or indented objects one after another."""
    buffer, number = b"", 1
    scanned = depth = 0
    for chunk in chunks:
        buffer += chunk
        lines, start = [], 0
        while True:
            if not depth and (gap := _BETWEEN.match(buffer, start)):
                number += buffer.count(b"\n", start, gap.end())
                start = scanned = gap.end()
            if not (bracket := _TO_BRACKET.match(buffer, scanned)):
                break
            scanned = bracket.end()
            if depth or bracket.start(1) == start:
                depth += 1 if bracket[1] in b"{[" else -1
            else:
                scanned -= 1  # what comes before the bracket is no object, and will be rejected
            if depth <= 0:
                lines.append(Line(number, buffer[start:scanned] or buffer[start : start + 1]))
                number += buffer.count(b"\n", start, scanned)
                start, depth = max(scanned, start + 1), 0
        buffer, scanned = buffer[start:], scanned - start
        yield lines
        if len(buffer) > MAX_RECORD_BYTES:
            yield [Line(number, buffer)]
            number += buffer.count(b"\n")
            buffer, scanned, depth = b"", 0, 0
    if buffer.strip():
        yield [Line(number, buffer)]
