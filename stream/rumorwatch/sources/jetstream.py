"""Following Bluesky's Jetstream, through dropped connections and restarts."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect

from rumorwatch.errors import InputError
from rumorwatch.formats import MAX_RECORD_BYTES
from rumorwatch.sources.batch import Batch, Line

_BATCH_S = 0.1
_LONGEST_WAIT_S = 30.0
_OVERLAP_US = 2_000_000  # version 1's times are not quite in order; the worker drops repeats
_QUIET_US = 60_000_000
_FIRST_TIME_CURSOR = 10**15  # a lower cursor is a sequence number
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

log = logging.getLogger(__name__)


class _Payload(msgspec.Struct):
    seq: int | None = None
    name: str | None = None
    message: str | None = None


class _Frame(msgspec.Struct):
    time_us: int | None = None
    payload: _Payload | None = None


def follow_jetstream(url: str, cursor_file: Path) -> Iterator[Batch]:
    """Endless. The cursor is saved only once a batch's records have been delivered."""
    origin = urlsplit(url).hostname or "Jetstream"
    query = parse_qsl(urlsplit(url).query)
    kinds = [value for name, value in query if name == "kinds"]
    if kinds and "account" not in kinds:
        log.warning("Without kinds=account in the URL, deleted accounts' posts are not erased")
    asked = [int(value) for name, value in query if name == "cursor" and value.isdecimal()]
    cursor = _saved(cursor_file) or next(iter(asked), None)
    wait_s, number = 0.5, 0
    while True:
        try:
            with connect(_resuming(url, cursor), max_size=MAX_RECORD_BYTES) as connection:
                log.info("Following %s%s", origin, f" from cursor {cursor}" if cursor else "")
                for turn, frames in enumerate(_batches(connection)):
                    if not turn:
                        _report_gap(origin, cursor, _parsed(frames[0]))
                    cursor = next(filter(None, map(_cursor, reversed(frames))), cursor)
                    lines = [Line(at, frame) for at, frame in enumerate(frames, number + 1)]
                    number, wait_s = number + len(frames), 0.5
                    yield Batch(origin, lines, True, partial(_save, cursor_file, cursor))
        except InvalidURI as error:
            raise InputError(f"--jetstream needs a ws:// or wss:// URL: {error.msg}") from None
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus):
                _check_passing(error, origin, cursor_file)
            log.warning("Lost %s (%r); trying again in %g s", origin, str(error), wait_s)
        time.sleep(wait_s)
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


def _batches(connection: ClientConnection) -> Iterator[list[bytes]]:
    while True:
        frames = [connection.recv(decode=False)]
        until = time.monotonic() + _BATCH_S
        with suppress(TimeoutError, WebSocketException):  # the next recv raises it again
            while (left := until - time.monotonic()) > 0:
                frames.append(connection.recv(left, decode=False))
        yield frames


def _check_passing(error: InvalidStatus, origin: str, cursor_file: Path) -> None:
    status, body = error.response.status_code, bytes(error.response.body)[:200]
    if status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING:
        remedy = f". Delete {cursor_file} to start from now" if b"CursorTooOld" in body else ""
        raise InputError(f"{origin} refused with HTTP {status}: {body!r}{remedy}")


def _report_gap(origin: str, cursor: int | None, first: _Frame) -> None:
    """Given a time that it no longer has, Jetstream starts from its oldest event.

    Version 2 says so. Version 1 does not, but it would have begun with events that we have had.
    """
    lost = "Posts, deletes and erased accounts in between are missing"
    if first.payload and first.payload.name == "OutdatedCursor":
        detail = (first.payload.message or "")[:200]
        log.warning("Gap: %s no longer has cursor %s (%r). %s", origin, cursor, detail, lost)
    elif cursor and cursor >= _FIRST_TIME_CURSOR and (first.time_us or 0) > cursor + _QUIET_US:
        start, end = _when(cursor), _when(first.time_us or 0)
        log.warning("Gap: %s was asked for %s, and began at %s. %s", origin, start, end, lost)


def _when(time_us: int) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(time_us // 10**6, UTC).isoformat()
    return str(time_us)


def _parsed(value: bytes) -> _Frame:
    try:
        return msgspec.json.decode(value, type=_Frame)
    except ValueError, RecursionError:
        return _Frame()


def _cursor(value: bytes) -> int | None:
    frame = _parsed(value)
    return frame.payload.seq if frame.payload else frame.time_us and frame.time_us - _OVERLAP_US


def _resuming(url: str, cursor: int | None) -> str:
    if cursor is None:
        return url
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if name != "cursor"]
    return parts._replace(query=urlencode([*query, ("cursor", cursor)])).geturl()


def _saved(path: Path) -> int | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return int(path.read_text()) if path.exists() else None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the cursor in {path}: {error}") from error


def _save(path: Path, cursor: int | None) -> None:
    if cursor is not None:
        try:
            path.with_suffix(".part").write_text(str(cursor))
            path.with_suffix(".part").replace(path)
        except OSError as error:
            raise InputError(f"cannot save the cursor in {path}: {error.strerror}") from error
