"""Rows computed from texts, kept while they are in use."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor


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
            self._rows[[self._claim_slot(text) for text in missing]] = computed
        return self._rows[[self._slots[text] for text in texts]]

    def clear(self) -> None:
        self._rows[: len(self._slots)] = 0
        self._slots.clear()

    def _claim_slot(self, text: str) -> int:
        full = len(self._slots) == len(self._rows)
        slot = self._slots.popitem(last=False)[1] if full else len(self._slots)
        self._slots[text] = slot
        return slot
