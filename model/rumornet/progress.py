"""Progress bars, on standard error."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track


def progress[Item](items: Iterable[Item], description: str) -> Iterable[Item]:
    """A log file gets one line for each finished bar."""
    return track(items, description=description, console=Console(stderr=True))
