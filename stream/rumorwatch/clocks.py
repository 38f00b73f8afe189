"""Clocks, for the code that does I/O. The pipeline is told the time instead."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def steady_ms() -> int:
    """From no particular moment. It never steps."""
    return time.monotonic_ns() // 1_000_000
