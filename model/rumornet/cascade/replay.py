"""How training and evaluation borrow the service's pipeline, which this library cannot import."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rumornet.cascade.checkpoints import Trigger
from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.post import Post
from rumornet.cascade.view import CascadeView


class LiveLook(NamedTuple):
    trigger: Trigger
    checkpoint: float | None
    view: CascadeView


Replay = Callable[[Sequence[Post], SizeForecast], list[LiveLook]]
"""Every look that a worker would take at one cascade, if each post arrived at its own time."""
