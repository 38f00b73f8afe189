"""BERT on a CPU: unpadded, with 8-bit integer matrix products."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rumornet.encoders import int8_kernels as kernels
from rumornet.encoders.files import EncoderFiles
from rumornet.encoders.int8_kernels import Array
from rumornet.encoders.int8_products import Attention, Linear
from rumornet.encoders.transformer import PROBES, Run, Transformer

_TOKENS_PER_BATCH = 256


class _Layer:
    def __init__(self, layer: Any, largest: dict[nn.Module, Tensor]) -> None:
        attention, output = layer.attention, layer.output
        heads = attention.self
        self._attend = Attention(heads.num_attention_heads)
        self._qkv = Linear.of([heads.query, heads.key, heads.value], largest[heads.query])
        self._mix, self._widen, self._narrow = (
            Linear.of([linear], largest[linear])
            for linear in (attention.output.dense, layer.intermediate.dense, output.dense)
        )
        self._first_norm = _norm_of(attention.output.LayerNorm)
        self._second_norm = _norm_of(output.LayerNorm)

    def run(self, states: Array, groups: list[tuple[int, int]]) -> None:
        """In place."""
        qkv = np.empty((3, *states.shape), np.float32)
        kernels.rescale_apart(*self._qkv(states), qkv)
        kernels.add_and_normalize(*self._mix(self._attend(qkv, groups)), *self._first_norm, states)
        sums, scales, *rest = self._widen(states)
        rounded = np.empty(sums.shape, np.uint8)
        kernels.gelu_and_quantize(sums, scales, *rest, self._narrow.evening, rounded)
        narrowed = self._narrow.multiply(rounded, scales)
        kernels.add_and_normalize(*narrowed, *self._second_norm, states)


class Int8Bert(Transformer):
    """Each thread takes whole batches, so no core waits for another between steps."""

    backend = "int8"

    @torch.no_grad()
    def __init__(self, files: EncoderFiles, model: Any) -> None:
        super().__init__(files, model.config.hidden_size, torch.device("cpu"))
        largest = _largest_inputs(model.requires_grad_(False), self._tokenizer)
        tables = model.embeddings
        self._words = tables.word_embeddings.weight.numpy().copy()
        places = tables.position_embeddings.weight + tables.token_type_embeddings.weight[0]
        self._places = places.numpy()
        self._norm = _norm_of(tables.LayerNorm)
        self._layers = [_Layer(layer, largest) for layer in model.encoder.layer]
        self._threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads)

    def _run(self, tokens: list[list[int]], layers: int | None) -> Run:
        def encode(batch: list[int]) -> tuple[list[int], Tensor, list[int]]:
            return batch, *self._encode([tokens[index] for index in batch], layers)

        return self._pool.map(encode, _even_batches(list(map(len, tokens)), self._threads))

    def _encode(self, texts: list[list[int]], layers: int | None) -> tuple[Tensor, list[int]]:
        lengths = [len(text) for text in texts]
        states = self._words[[token for text in texts for token in text]]
        states += self._places[[at for length in lengths for at in range(length)]]
        kernels.normalize(*self._norm, states)
        groups = [(length, len(list(same))) for length, same in groupby(lengths)]
        for layer in self._layers[:layers]:
            layer.run(states, groups)
        return torch.from_numpy(states), lengths


def _even_batches(lengths: list[int], threads: int) -> list[list[int]]:
    """The texts' indices, shortest first, in about as many tokens for each thread."""
    total = sum(lengths)
    count = -(-total // (_TOKENS_PER_BATCH * threads)) * threads
    batches: list[list[int]] = [[] for _ in range(count)]
    filled = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        batches[(filled + lengths[index] // 2) * count // total].append(index)
        filled += lengths[index]
    return [batch for batch in batches if batch]


def _norm_of(norm: nn.LayerNorm) -> tuple[Array, Array, np.float32]:
    return norm.weight.numpy().copy(), norm.bias.numpy().copy(), np.float32(norm.eps)


def _largest_inputs(model: Any, tokenizer: Any) -> dict[nn.Module, Tensor]:
    """The probes only show which channels run large, as a few do on any text."""
    largest: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[linear] = inputs[0].abs().amax((0, 1))

    for module in model.encoder.modules():
        if isinstance(module, nn.Linear):
            module.register_forward_pre_hook(note)
    model(**tokenizer(list(PROBES), padding=True, return_tensors="pt"))
    return largest
