"""What every back end shares: tokenizing, and putting the results back in order."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

Run = Iterator[tuple[list[int], Tensor, list[int]]]
"""Batch by batch: some texts' indices, their float32 [tokens, width] end to end, their lengths."""

_PROBE = "A probe: its Tokens tell one tokenizer from another, naïve or not. 虚构"
_SAMPLED_WEIGHTS = 1000


class Transformer(ABC):
    """A text's result never depends on which texts share its batch."""

    backend: str

    def __init__(self, name: str, tokenizer: Any, width: int, device: torch.device) -> None:
        # A folder is stored by its full path, so that a model opens from anywhere.
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self.width = width
        self.device = device
        self._tokenizer = tokenizer

    @abstractmethod
    def _run(self, tokens: list[list[int]], layers: int | None) -> Run: ...

    @torch.no_grad()
    def states(self, texts: Sequence[str], max_tokens: int) -> list[Tensor]:
        found: dict[int, Tensor] = {}
        for indices, states, lengths in self._run(self._tokenize(texts, max_tokens), None):
            found.update(zip(indices, states.split(lengths), strict=True))
        return [found[index] for index in range(len(texts))]

    @torch.no_grad()
    def means(self, texts: Sequence[str], max_tokens: int, layers: int | None = None) -> Tensor:
        """[texts, width]: each text's mean token, after the first `layers` or all of them."""
        order: list[int] = []
        means = [torch.empty(0, self.width, device=self.device)]
        for indices, states, lengths in self._run(self._tokenize(texts, max_tokens), layers):
            order += indices
            means.append(mean_by_text(states, lengths))
        return torch.cat(means)[np.argsort(order)]

    def fingerprint(self, model: Any) -> str:
        """Tells the weights in `model`, this tokenizer and this back end from any others.

        A sample of each tensor is enough. Its results would not do: their rounding can vary.
        """
        digest = hashlib.sha256(f"{self.backend} {self._tokenize([_PROBE], 64)}".encode())
        for values in model.state_dict().values():
            sample = values.flatten()[:: values.numel() // _SAMPLED_WEIGHTS + 1]
            digest.update(sample.float().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def _tokenize(self, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
        if not texts:
            return []
        encoded = self._tokenizer(list(texts), truncation=True, max_length=max_tokens)
        tokens: list[list[int]] = encoded["input_ids"]
        return tokens


def mean_by_text(states: Tensor, lengths: list[int]) -> Tensor:
    if states.is_cuda:  # one launch, not one for each text
        return torch.segment_reduce(states, "mean", lengths=torch.tensor(lengths).to(states.device))
    # In numpy, since torch's threads would then spin on the cores that encode the next batches.
    return torch.from_numpy(np.stack([text.numpy().mean(0) for text in states.split(lengths)]))
