"""Child processes that end when their block does."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

RUMORWATCH = (sys.executable, "-m", "rumorwatch")
_STOP_TIMEOUT_S = 20


def last_line(log_path: Path) -> str:
    """Usually a failed child's cause. Indented lines, as in a stack trace, are passed over."""
    lines = [line for line in log_path.read_text(errors="replace").splitlines() if line[:1].strip()]
    return lines[-1] if lines else "it printed nothing"


@contextmanager
def child_process(
    command: Sequence[str], log: IO[bytes], cwd: Path | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(_STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired, KeyboardInterrupt:
            process.kill()
            process.wait()
