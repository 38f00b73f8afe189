"""The scorer on transformers as it comes: bfloat16, batches sorted by length, each text once.

All else is our own scorer, with its caches and its torch-geometric network.
"""

import torch

from rumornet.encoders.backends import native_precision
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.stock import StockTransformer

_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}


class SortedBatches(StockTransformer):
    """Ours pads each text by its own length, for a result that is the same in any batch."""

    compiled = False

    def _model(self, layers):
        if self.compiled and layers not in self._models:
            self._models[layers] = torch.compile(super()._model(layers), dynamic=True)
        return super()._model(layers)

    def _run(self, tokens, layers):
        model = self._model(min(layers or self._layers, self._layers))
        order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
        while order:
            size = _TOKENS_PER_BATCH[self.device.type] // len(tokens[order[-1]])
            batch, order = order[-size:], order[:-size]
            lengths = [len(tokens[index]) for index in batch]
            ids = torch.tensor(
                [tokens[index] + [0] * (lengths[-1] - len(tokens[index])) for index in batch]
            )
            mask = (torch.arange(lengths[-1]) < torch.tensor(lengths).unsqueeze(1)).to(self.device)
            states = model(input_ids=ids.to(self.device), attention_mask=mask).last_hidden_state
            yield batch, states[mask].float(), lengths


def stock_encoder(spec, reader, device, compiled=False):
    encoder = Encoder(spec, device, native_precision(device), reader)
    transformers = (encoder._transformer, encoder._sentences.transformer, encoder._tuned)
    for transformer in filter(None, transformers):
        transformer.__class__, transformer.compiled = SortedBatches, compiled
        transformer._models.clear()
    return encoder
