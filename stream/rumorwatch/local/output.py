"""Writing that fails, as it does on a full or read-only disk, with one line that says where."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rumornet.errors import UserError


@contextmanager
def writing(place: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise UserError(f"cannot write to {place}: {error.strerror or error}") from error


@contextmanager
def printing() -> Iterator[None]:
    with writing("standard output"):
        try:
            yield
            sys.stdout.flush()
        except OSError:
            # Python would flush the rest again as it exits, and print a second error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def print_lines(lines: Iterable[bytes]) -> None:
    with printing():
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)
