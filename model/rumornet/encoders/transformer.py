"""What every back end shares: tokenizing, and putting the results back in order."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rumornet.encoders.configuration import Tokenizer
from rumornet.encoders.device import send
from rumornet.encoders.files import EncoderFiles

Run = Iterator[tuple[list[int], Tensor, list[int]]]
"""Batch by batch: some texts' indices, their float32 [tokens, width] end to end, their lengths."""

PROBES = (
    "BREAKING: police say 2 people were hurt near the station, but won't confirm more. url",
    "@user omg is this real?? i can't believe it... #news",
    "The council published its report on Tuesday; most of the money (about $4m) went to schools!",
)
"""Made up. The 8-bit scales follow from them, so a change would move every score."""

_TOKENIZER_PROBE = "A probe: its Tokens tell one tokenizer from another, naïve or not. 虚构"
_SAMPLED_WEIGHTS = 1000


class Transformer(ABC):
    """A text's result never depends on which texts share its batch."""

    backend: str

    def __init__(self, files: EncoderFiles, width: int, device: torch.device) -> None:
        self.files = files
        self.width = width
        self.device = device
        self._tokenize = Tokenizer(files)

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
        if not texts:
            return torch.empty(0, self.width, device=self.device)
        order, means = [], []
        for indices, states, lengths in self._run(self._tokenize(texts, max_tokens), layers):
            order += indices
            means.append(mean_by_text(states, lengths))
        return torch.cat(means).index_select(0, send(np.argsort(order), self.device))

    def fingerprint(self, model: Any) -> str:
        """Tells the weights in `model`, this tokenizer and this back end from any others.

        A sample of each tensor is enough. Its results would not do: their rounding can vary.
        """
        tokens = self._tokenize([_TOKENIZER_PROBE], 64)
        digest = hashlib.sha256(f"{self.backend} {tokens}".encode())
        for values in model.state_dict().values():
            sample = values.flatten()[:: values.numel() // _SAMPLED_WEIGHTS + 1]
            digest.update(sample.float().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]


def spans(starts: Sequence[int], lengths: Sequence[int]) -> NDArray[np.int64]:
    """Each start's run of consecutive numbers, end to end."""
    ends = np.cumsum(lengths)
    return np.arange(ends[-1]) + np.repeat(np.add(starts, lengths) - ends, lengths)


def mean_by_text(states: Tensor, lengths: list[int]) -> Tensor:
    if states.is_cuda:  # one launch, not one for each text
        offsets = send(np.cumsum([0, *lengths]), states.device)
        return torch.segment_reduce(states, "mean", offsets=offsets, unsafe=True)
    # In numpy, since torch's threads would then spin on the cores that encode the next batches.
    return torch.from_numpy(np.stack([text.numpy().mean(0) for text in states.split(lengths)]))
