"""The scorer on transformers or OpenVINO as they come: batches sorted by length, each text once.

All else is our own scorer, with its caches, its tokenizing and its torch-geometric network, and
without its screen.
"""

from dataclasses import replace
from itertools import chain

import numpy as np
import torch

from benchmarks.peers.openvino_bert import OpenVinoBert
from rumornet.encoders.device import native_dtype, send
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.stock import StockTransformer
from rumornet.inference.scorer import Scorer

_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}
OPENVINO = "OpenVINO"
CUDA_GRAPHS = "reduce-overhead"


class SortedBatches(StockTransformer):
    """Ours pads each text by its own length, for a result that is the same in any batch."""

    mode = None

    def _model(self, layers):
        if self.mode and layers not in self._models:
            # The encoders share their code, and past this limit it would quietly run uncompiled.
            torch._dynamo.config.recompile_limit = 64
            model = super()._model(layers)
            self._models[layers] = torch.compile(model, dynamic=True, mode=self.mode)
        return super()._model(layers)

    def _shape(self, texts, longest):
        """A graph is recorded for each shape, so then there must be few. Sizes of 1 recompile."""
        if self.mode != CUDA_GRAPHS:
            return max(texts, 2 if self.mode else 1), longest
        step = max(2, 2 ** (texts.bit_length() - 3))
        return texts + -texts % step, longest + -longest % 8

    def _run(self, tokens, layers):
        model = self._model(min(layers or self._layers, self._layers))
        order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
        while order:
            size = _TOKENS_PER_BATCH[self.device.type] // len(tokens[order[-1]])
            batch, order = order[-size:], order[:-size]
            lengths = [len(tokens[index]) for index in batch]
            ids = np.zeros(self._shape(len(batch), lengths[-1]), np.int64)
            real = np.zeros(ids.shape, bool)
            real[: len(batch)] = np.arange(ids.shape[1]) < np.array(lengths)[:, None]
            ids[real] = np.fromiter(chain.from_iterable(tokens[index] for index in batch), np.int64)
            ids, mask, kept = (send(x, self.device) for x in (ids, real, np.flatnonzero(real)))
            states = model(input_ids=ids, attention_mask=mask).last_hidden_state
            yield batch, states.flatten(0, 1)[kept].float(), lengths


def stock_scorer(model, device, alarm, mode=None):
    """`mode` is OPENVINO, or torch.compile's, or None for transformers in half precision."""

    def stock(transformer):
        if mode == OPENVINO:
            return OpenVinoBert(transformer.files, transformer.width, transformer._tuned)
        transformer.__class__, transformer.mode = SortedBatches, mode
        transformer._dtype = native_dtype(device)
        transformer._models.clear()
        return transformer

    encoder = Encoder(model.manifest.encoder, device, "float32", model.reader)
    encoder._transformer = stock(encoder._transformer)
    encoder.sentence_encoder.transformer = stock(encoder.sentence_encoder.transformer)
    encoder._tuned = encoder._tuned and stock(encoder._tuned)
    return Scorer(replace(model, screen=None), encoder, device, alarm)
