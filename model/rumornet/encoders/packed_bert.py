"""BERT on a GPU: texts packed end to end into rows of one length, replayed as CUDA graphs.

A mask keeps each text's attention to itself. Batches come in a few fixed shapes, so each shape's
kernels are recorded at the start and then launched with one call. Nothing here waits for the GPU.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, linear, scaled_dot_product_attention

from rumornet.encoders.device import send
from rumornet.encoders.files import EncoderFiles
from rumornet.encoders.transformer import Run, Transformer, spans

ROW_TOKENS = 128
_ROW_COUNTS = (1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256)


class PackedBert(Transformer):
    """It runs on a CPU too, without the graphs, which is how its logic is tested."""

    @torch.no_grad()
    def __init__(
        self, files: EncoderFiles, model: Any, device: torch.device, lower_layers: int | None = None
    ) -> None:
        super().__init__(files, model.config.hidden_size, device)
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
        if device.type == "cuda":
            memory, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
            for count in reversed(_ROW_COUNTS):  # the smaller then fit in the largest's memory
                for layers in dict.fromkeys([None, lower_layers]):
                    self._graphs[count, layers] = self._record(count, layers, memory, stream)

    def _run(self, tokens: list[list[int]], layers: int | None) -> Run:
        # Launches return at once, so the next batch is packed while the device works on this one.
        for indices, starts in _batches(list(map(len, tokens))):
            texts = [tokens[index] for index in indices]
            lengths = list(map(len, texts))
            count = next(count for count in _ROW_COUNTS if count * ROW_TOKENS > starts[-1])
            places, firsts = spans(starts, lengths), np.repeat(starts, lengths)
            packed = np.zeros((4, count * ROW_TOKENS), np.int32)
            packed[0, places] = np.fromiter(chain.from_iterable(texts), np.int32, len(places))
            packed[1, places], packed[2, places] = places - firsts, firsts + 1
            packed[3, : len(places)] = places
            batch = send(packed, self.device)
            replay = self._graphs.get((count, layers))
            states = replay(batch) if replay else self._forward(batch, layers)
            yield indices, states[: len(places)].to(torch.float32, copy=True), lengths

    def _forward(self, batch: Tensor, layers: int | None) -> Tensor:
        """Each place has a token, a position and an owner. The last row lists those to return."""
        ids, positions, owners = batch[:3].view(3, -1, ROW_TOKENS)
        states: Tensor = self._model.embeddings(ids, torch.zeros_like(ids), positions)
        apart = (owners.unsqueeze(1) != owners.unsqueeze(2)).unsqueeze(1)
        mask = torch.zeros_like(apart, dtype=states.dtype).masked_fill_(apart, -torch.inf)
        heads = self._model.config.num_attention_heads
        for layer, qkv in zip(self._model.encoder.layer[:layers], self._qkv, strict=False):
            split = linear(states, *qkv).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(split[0], split[1], split[2], mask)
            states = layer.attention.output(attended.transpose(1, 2).flatten(2), states)
            states = layer.output(gelu(layer.intermediate.dense(states)), states)
        return states.flatten(0, 1).index_select(0, batch[3])

    def _record(
        self, count: int, layers: int | None, memory: Any, stream: torch.cuda.Stream
    ) -> Callable[[Tensor], Tensor]:
        """The graphs share their memory, so copy a result out before the next replay."""
        inputs = torch.zeros(4, count * ROW_TOKENS, dtype=torch.int32, device=self.device)
        stream.wait_stream(torch.cuda.current_stream())
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(stream):
            self._forward(inputs, layers)  # the libraries set themselves up outside the recording
            with torch.cuda.graph(graph, pool=memory, stream=stream):
                outputs = self._forward(inputs, layers)

        def replay(batch: Tensor) -> Tensor:
            inputs.copy_(batch)
            graph.replay()
            return outputs

        return replay


def _batches(lengths: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Texts' indices, and where each starts. Each row takes the longest texts that still fit."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    sizes = sorted(lengths)
    while waiting:
        indices, starts = [], []
        for at in range(0, _ROW_COUNTS[-1] * ROW_TOKENS, ROW_TOKENS):
            end = at + ROW_TOKENS
            while fitting := bisect_right(sizes, end - at):
                indices.append(waiting.pop(fitting - 1))
                starts.append(at)
                at += sizes.pop(fitting - 1)
            if not waiting:
                break
        yield indices, starts
