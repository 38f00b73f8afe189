"""Any encoder, run by the transformers library."""

from collections import defaultdict
from typing import Any

import torch
import transformers

from rumornet.encoders.files import EncoderFiles
from rumornet.encoders.transformer import Run, Transformer
from rumornet.encoders.weight_cache import Weights

_PAD_STEP = 4
_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}


def load_weights(
    files: EncoderFiles, tuned: Weights | None, dtype: torch.dtype, **config: int
) -> Any:
    model = transformers.AutoModel.from_pretrained(files.folder, dtype=dtype, **config)
    own = model.state_dict()
    if any(key not in own or own[key].shape != value.shape for key, value in (tuned or {}).items()):
        raise ValueError("it is not the encoder that the reader was tuned from")
    model.load_state_dict(tuned or {}, strict=False)
    return model


class StockTransformer(Transformer):
    def __init__(
        self,
        files: EncoderFiles,
        device: torch.device,
        dtype: torch.dtype,
        tuned: Weights | None = None,
    ) -> None:
        # Not `read_config`: only this object knows that DistilBERT's `dim` is its `hidden_size`.
        config = transformers.AutoConfig.from_pretrained(files.folder)
        super().__init__(files, config.hidden_size, device)
        self.backend = f"transformers, {str(dtype).removeprefix('torch.')}"
        self._dtype, self._tuned, self._layers = dtype, tuned, config.num_hidden_layers
        self._pad = getattr(config, "pad_token_id", None) or 0
        self._models: dict[int, torch.nn.Module] = {}
        self._model(self._layers)  # now, so that missing weights fail at the start

    def _model(self, layers: int) -> torch.nn.Module:
        if layers not in self._models:
            model = load_weights(self.files, self._tuned, self._dtype, num_hidden_layers=layers)
            self._models[layers] = model.to(self.device).eval()
        return self._models[layers]

    def _run(self, tokens: list[list[int]], layers: int | None) -> Run:
        model = self._model(min(layers or self._layers, self._layers))
        # Padding to the batch's longest would change bfloat16 rounding with the batch.
        by_length: dict[int, list[int]] = defaultdict(list)
        for index, ids in enumerate(tokens):
            by_length[len(ids) + -len(ids) % _PAD_STEP].append(index)
        for length, indices in by_length.items():
            size = _TOKENS_PER_BATCH[self.device.type] // length
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                rows = [tokens[index] for index in batch]
                padded = [row + [self._pad] * (length - len(row)) for row in rows]
                real = [[1] * len(row) + [0] * (length - len(row)) for row in rows]
                mask = torch.tensor(real, device=self.device)
                states = model(
                    input_ids=torch.tensor(padded, device=self.device),
                    attention_mask=mask,
                ).last_hidden_state.float()
                yield batch, states[mask.bool()], [len(row) for row in rows]
