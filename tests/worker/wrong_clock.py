"""A wall clock for Kafka that libfaketime can step."""

import time
from pathlib import Path

LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


class WrongClock:
    def __init__(self, folder):
        self._file = folder / "clock"
        self.launcher = [
            *("env", f"LD_PRELOAD={LIBRARY}", f"FAKETIME_TIMESTAMP_FILE={self._file}"),
            *("FAKETIME_CACHE_DURATION=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"),
            "FAKETIME_FORCE_MONOTONIC_FIX=0",
        ]
        self._file.write_text("+0")

    def set(self, error_s):
        """Returns once it is in effect."""
        (new := self._file.with_suffix(".new")).write_text(f"{error_s:+d}")
        new.replace(self._file)
        time.sleep(2.1)  # libfaketime reads again after more than one whole second
