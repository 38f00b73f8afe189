"""BERT on a CPU: unpadded, with 8-bit integer matrix products."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rumornet.inference.backends import int8_kernels as kernels
from rumornet.inference.backends.int8_kernels import Array
from rumornet.inference.backends.transformer import Run, Transformer

_TOKENS_PER_BATCH = 512
# Made up. They only show which of the model's channels run large, as a few do on any text.
_PROBES = (
    "BREAKING: police say 2 people were hurt near the station, but won't confirm more. url",
    "@user omg is this real?? i can't believe it... #news",
    "The council published its report on Tuesday; most of the money (about $4m) went to schools!",
)


@dataclass(frozen=True)
class _Linear:
    """Each input channel is scaled by `evening` and its weights by the inverse (SmoothQuant)."""

    weights: Tensor
    weight_scales: Array
    bias: Array
    evening: Array

    @classmethod
    def of(cls, parts: list[nn.Linear], largest_inputs: Tensor) -> "_Linear":
        weights = torch.cat([part.weight for part in parts])
        inputs = largest_inputs.clamp(min=largest_inputs.median().item())
        evening = (weights.abs().amax(0).clamp(min=1e-5) / inputs).sqrt()
        weights = weights / evening
        scales = weights.abs().amax(1).clamp(min=1e-9) / 127
        rounded = (weights / scales.unsqueeze(1)).round().to(torch.int8)
        bias = torch.cat([part.bias for part in parts])
        return cls(rounded.T, scales.numpy(), bias.numpy(), evening.numpy())

    def multiply(self, rounded: Array, scales: Array) -> tuple[Array, Array, Array, Array]:
        """The integer sums, and what it takes to make floats of them."""
        sums = torch._int_mm(torch.from_numpy(rounded), self.weights).numpy()
        return sums, scales, self.weight_scales, self.bias

    def __call__(self, values: Array) -> tuple[Array, Array, Array, Array]:
        rounded, scales = np.empty(values.shape, np.int8), np.empty(len(values), np.float32)
        kernels.quantize(values, self.evening, rounded, scales)
        return self.multiply(rounded, scales)


class _Layer:
    def __init__(self, layer: Any, largest: dict[nn.Module, Tensor]) -> None:
        attention, output = layer.attention, layer.output
        heads = attention.self
        self._heads: int = heads.num_attention_heads
        self._qkv = _Linear.of([heads.query, heads.key, heads.value], largest[heads.query])
        self._mix, self._widen, self._narrow = (
            _Linear.of([linear], largest[linear])
            for linear in (attention.output.dense, layer.intermediate.dense, output.dense)
        )
        self._first_norm, self._second_norm = (
            (norm.weight.numpy().copy(), norm.bias.numpy().copy(), np.float32(norm.eps))
            for norm in (attention.output.LayerNorm, output.LayerNorm)
        )

    def run(self, states: Array, groups: list[tuple[int, int]]) -> None:
        """In place. `groups` is how many texts there are of each length, in order."""
        qkv = np.empty((len(states), 3 * states.shape[1]), np.float32)
        kernels.rescale(*self._qkv(states), qkv)
        attended = self._attend(torch.from_numpy(qkv), groups)
        kernels.add_and_normalize(*self._mix(attended), *self._first_norm, states)
        sums, scales, *rest = self._widen(states)
        rounded = np.empty(sums.shape, np.int8)
        kernels.gelu_and_quantize(sums, scales, *rest, self._narrow.evening, rounded)
        narrowed = self._narrow.multiply(rounded, scales)
        kernels.add_and_normalize(*narrowed, *self._second_norm, states)

    def _attend(self, qkv: Tensor, groups: list[tuple[int, int]]) -> Array:
        attended = []
        parts = qkv.split([length * count for length, count in groups])
        for (length, count), part in zip(groups, parts, strict=True):
            split = part.view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            # On texts this short, two products beat torch's fused attention.
            query, key, value = split.contiguous().flatten(1, 2)
            weights = torch.bmm(query, key.mT).mul_(query.size(2) ** -0.5).softmax(2)
            heads = torch.bmm(weights, value).view(split.shape[1:])
            attended.append(heads.transpose(1, 2).reshape(len(part), -1))
        return (torch.cat(attended) if len(attended) > 1 else attended[0]).numpy()


class Int8Bert(Transformer):
    backend = "int8"

    @torch.no_grad()
    def __init__(self, name: str, tokenizer: Any, model: Any) -> None:
        super().__init__(name, tokenizer, model.config.hidden_size, torch.device("cpu"))
        largest = _largest_inputs(model.requires_grad_(False), tokenizer)
        self._embeddings = model.embeddings
        self._layers = [_Layer(layer, largest) for layer in model.encoder.layer]

    def _run(self, tokens: list[list[int]], layers: int | None) -> Run:
        batch: list[int] = []
        filled = 0
        for index in sorted(range(len(tokens)), key=lambda index: len(tokens[index])):
            batch.append(index)
            filled += len(tokens[index])
            if filled >= _TOKENS_PER_BATCH:
                yield batch, *self._encode([tokens[index] for index in batch], layers)
                batch, filled = [], 0
        if batch:
            yield batch, *self._encode([tokens[index] for index in batch], layers)

    def _encode(self, texts: list[list[int]], layers: int | None) -> tuple[Tensor, list[int]]:
        lengths = [len(text) for text in texts]
        ids = torch.tensor([[token for text in texts for token in text]])
        positions = torch.tensor([[at for length in lengths for at in range(length)]])
        states = self._embeddings(ids, torch.zeros_like(ids), positions)[0]
        groups = [(length, len(list(same))) for length, same in groupby(lengths)]
        for layer in self._layers[:layers]:
            layer.run(states.numpy(), groups)
        return states, lengths


def _largest_inputs(model: Any, tokenizer: Any) -> dict[nn.Module, Tensor]:
    largest: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[linear] = inputs[0].abs().amax((0, 1))

    for module in model.encoder.modules():
        if isinstance(module, nn.Linear):
            module.register_forward_pre_hook(note)
    model(**tokenizer(list(_PROBES), padding=True, return_tensors="pt"))
    return largest
