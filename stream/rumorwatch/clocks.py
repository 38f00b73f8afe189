"""Clocks, for the code that does I/O, and dates. The pipeline is told the time, and reads none."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

EPOCH = datetime.fromtimestamp(0, UTC)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def steady_ms() -> int:
    """From no particular moment. It never steps."""
    return time.monotonic_ns() // 1_000_000


def as_time(epoch_ms: int | None) -> datetime | None:
    """None too for a time before the year 1, which a post can claim."""
    with suppress(OverflowError):
        return None if epoch_ms is None else EPOCH + timedelta(milliseconds=epoch_ms)
    return None
