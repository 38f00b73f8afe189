"""Keeping a log readable through an outage, when clients log every retry."""

import logging

_QUIET_S = 30


class WithoutRepeats(logging.Filter):
    """Passes each of a library's logging calls at most once in a while, and all of ours."""

    def __init__(self) -> None:
        super().__init__()
        self._passed_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("rumor") or record.exc_info:
            return True
        call = (record.pathname, record.lineno)
        if record.created - self._passed_at.get(call, 0) < _QUIET_S:
            return False
        self._passed_at[call] = record.created
        return True
