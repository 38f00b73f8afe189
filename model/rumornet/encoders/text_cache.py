"""Rows computed from texts, kept while they are in use."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from rumornet.encoders.device import send


class TextCache:
    """The least recently used row goes first. All rows live in one tensor, on its device."""

    def __init__(
        self,
        compute: Callable[[list[str]], Tensor],
        capacity: int,
        width: int,
        device: torch.device,
    ) -> None:
        self._compute = compute
        self._rows = torch.empty(capacity, width, device=device)
        self._slots: OrderedDict[str, int] = OrderedDict()

    def rows(self, texts: Sequence[str]) -> Tensor:
        """There must be no more distinct texts than the capacity."""
        missing = []
        for text in dict.fromkeys(texts):
            if text in self._slots:
                self._slots.move_to_end(text)
            else:
                missing.append(text)
        if missing:
            computed = self._compute(missing)
            self._rows.index_copy_(
                0, self._indices(map(self._claim_slot, missing)), computed.to(self._rows)
            )
        return self._rows.index_select(0, self._indices(map(self._slots.__getitem__, texts)))

    def clear(self) -> None:
        self._rows[: len(self._slots)] = 0
        self._slots.clear()

    def _indices(self, slots: Iterable[int]) -> Tensor:
        return send(np.fromiter(slots, np.int64), self._rows.device)

    def _claim_slot(self, text: str) -> int:
        full = len(self._slots) == len(self._rows)
        slot = self._slots.popitem(last=False)[1] if full else len(self._slots)
        self._slots[text] = slot
        return slot
