"""BERT on a CPU: unpadded, with 8-bit integer matrix products."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from rumornet.encoders import int8_kernels as kernels
from rumornet.encoders import int8_weights
from rumornet.encoders.files import EncoderFiles
from rumornet.encoders.int8_kernels import Array
from rumornet.encoders.int8_products import Attention, Linear
from rumornet.encoders.stock import load_weights
from rumornet.encoders.transformer import PROBES, Run, Transformer
from rumornet.encoders.weight_cache import Weights, cached

_TOKENS_PER_BATCH = 256


class _Layer:
    def __init__(self, weights: Weights, number: int, config: Any) -> None:
        self._attend = Attention(config.num_attention_heads)
        self._qkv, self._mix, self._widen, self._narrow = (
            Linear(*_arrays(weights, f"{number}.{name}", "weights", "scales", "bias", "evening"))
            for name in ("qkv", "mix", "widen", "narrow")
        )
        self._first_norm = _norm_of(weights, f"{number}.first_norm", config)
        self._second_norm = _norm_of(weights, f"{number}.second_norm", config)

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

    def __init__(self, files: EncoderFiles, config: Any, tuned: Weights | None) -> None:
        super().__init__(files, config.hidden_size, torch.device("cpu"))

        def rounded() -> Weights:
            probes = self._tokenize.stock(list(PROBES), padding=True, return_tensors="pt")
            return int8_weights.rounded_bert(load_weights(files, tuned, torch.float32), probes)

        weights = cached(_causes(files, tuned), rounded)
        tables = _arrays(weights, "embeddings", "words", "places")
        self._words, self._places = (table.copy() for table in tables)  # so the file can close
        self._norm = _norm_of(weights, "norm", config)
        self._layers = [_Layer(weights, n, config) for n in range(config.num_hidden_layers)]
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


def _causes(files: EncoderFiles, tuned: Weights | None) -> Iterator[bytes]:
    yield Path(int8_weights.__file__).read_bytes()
    yield msgspec.json.encode([PROBES, files.pin.files])
    for name, values in sorted((tuned or {}).items()):
        yield name.encode() + values.float().cpu().numpy().tobytes()


def _arrays(weights: Weights, part: str, *names: str) -> list[Array]:
    return [weights[f"{part}.{name}"].numpy() for name in names]


def _norm_of(weights: Weights, part: str, config: Any) -> tuple[Array, Array, np.float32]:
    gain, shift = _arrays(weights, part, "gain", "shift")
    return gain.copy(), shift.copy(), np.float32(config.layer_norm_eps)
