"""BERT on a GPU: texts packed end to end into rows of one length, replayed as CUDA graphs.

A mask keeps each text's attention to itself. Batches come in a few fixed shapes, so each shape's
kernels are recorded once and then launched with one call.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, linear, scaled_dot_product_attention

from rumornet.encoders.transformer import Run, Transformer

ROW_TOKENS = 128
_ROW_COUNTS = (1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256)
_WARM_UP_RUNS = 2


class PackedBert(Transformer):
    """It runs on a CPU too, without the graphs, which is how its logic is tested."""

    @torch.no_grad()
    def __init__(self, name: str, tokenizer: Any, model: Any, device: torch.device) -> None:
        super().__init__(name, tokenizer, model.config.hidden_size, device)
        self.backend = f"packed, {str(model.dtype).removeprefix('torch.')}"
        self._model = model.to(device)
        self._qkv = []
        for layer in model.encoder.layer:
            heads = layer.attention.self
            parts = (heads.query, heads.key, heads.value)
            self._qkv.append(
                [torch.cat([getattr(p, n) for p in parts]) for n in ("weight", "bias")]
            )
        self._graphs: dict[tuple[int, int | None], Callable[[Tensor], Tensor]] = {}
        self._memory = torch.cuda.graph_pool_handle() if device.type == "cuda" else None

    def _run(self, tokens: list[list[int]], layers: int | None) -> Run:
        # Launches return at once, so the next batch is packed while the device works on this one.
        for rows in _batches(tokens):
            count = next(count for count in _ROW_COUNTS if count >= len(rows))
            packed = np.zeros((3, count * ROW_TOKENS), np.int64)
            indices, places = [], []
            for row, texts in enumerate(rows):
                at = row * ROW_TOKENS
                for index in texts:
                    place = np.arange(at, at + len(tokens[index]))
                    packed[0, place], packed[1, place] = tokens[index], place - at
                    packed[2, place] = index + 1
                    indices.append(index)
                    places.append(place)
                    at += len(place)
            batch = torch.from_numpy(packed).view(3, count, ROW_TOKENS).to(self.device)
            kept = torch.from_numpy(np.concatenate(places)).to(self.device)
            states = self._runner(batch, layers)(batch).flatten(0, 1)[kept].float()
            yield indices, states, [len(place) for place in places]

    def _forward(self, batch: Tensor, layers: int | None) -> Tensor:
        ids, positions, owners = batch
        states: Tensor = self._model.embeddings(ids, torch.zeros_like(ids), positions)
        apart = (owners.unsqueeze(1) != owners.unsqueeze(2)).unsqueeze(1)
        mask = torch.zeros_like(apart, dtype=states.dtype).masked_fill_(apart, -torch.inf)
        heads = self._model.config.num_attention_heads
        for layer, qkv in zip(self._model.encoder.layer[:layers], self._qkv, strict=False):
            split = linear(states, *qkv).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(split[0], split[1], split[2], mask)
            states = layer.attention.output(attended.transpose(1, 2).flatten(2), states)
            states = layer.output(gelu(layer.intermediate.dense(states)), states)
        return states

    def _runner(self, batch: Tensor, layers: int | None) -> Callable[[Tensor], Tensor]:
        if self._memory is None:
            return lambda batch: self._forward(batch, layers)
        key = (batch.size(1), layers)
        if key not in self._graphs:
            self._graphs[key] = self._record(batch.clone(), layers)
        return self._graphs[key]

    def _record(self, inputs: Tensor, layers: int | None) -> Callable[[Tensor], Tensor]:
        """The graphs share their memory, so copy a result out before the next replay."""
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP_RUNS):
                self._forward(inputs, layers)
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self._memory):
            outputs = self._forward(inputs, layers)

        def replay(batch: Tensor) -> Tensor:
            inputs.copy_(batch)
            graph.replay()
            return outputs

        return replay


def _batches(tokens: list[list[int]]) -> Iterator[list[list[int]]]:
    """Rows of text indices. Each row takes the longest texts that still fit."""
    by_length: list[list[int]] = [[] for _ in range(ROW_TOKENS + 1)]
    for index, text in enumerate(tokens):
        by_length[len(text)].append(index)
    rows: list[list[int]] = []
    left = len(tokens)
    while left:
        rows.append([])
        room = length = ROW_TOKENS
        while length:
            if by_length[length]:
                rows[-1].append(by_length[length].pop())
                room -= length
                length = min(length, room)
            else:
                length -= 1
        left -= len(rows[-1])
        if len(rows) == _ROW_COUNTS[-1] or not left:
            yield rows
            rows = []
