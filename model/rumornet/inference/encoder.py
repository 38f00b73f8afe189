"""The frozen text encoder: BERT, or any other that transformers can load."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor

from rumornet.errors import ModelError
from rumornet.inference.manifest import EncoderSpec

MAX_SOURCE_TOKENS = 128
MAX_REPLY_TOKENS = 64
_PAD_STEP = 4
_TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 32768}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    elif name == "cuda" and not torch.cuda.is_available():
        raise ModelError("--device cuda was asked for, but torch finds no CUDA device")
    return torch.device(name)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Encoder:
    """A source keeps a vector for each token. A reply gets one vector, from the lower layers."""

    def __init__(
        self, spec: EncoderSpec, device: torch.device, dtype: torch.dtype | None = None
    ) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = device
        self.dtype = dtype or fastest_dtype(device)
        try:
            config = transformers.AutoConfig.from_pretrained(spec.name)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(spec.name)
            self._whole = self._load(spec.name, config.num_hidden_layers)
            shallow = spec.reply_layers < config.num_hidden_layers
            self._lower = self._load(spec.name, spec.reply_layers) if shallow else self._whole
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(f"cannot load the encoder {spec.name}: {cause}") from error
        self.width: int = config.hidden_size
        # A folder is stored by its full path, so that the model opens from anywhere.
        name = str(Path(spec.name).resolve()) if Path(spec.name).is_dir() else spec.name
        self.spec = EncoderSpec(name, spec.reply_layers)

    def _load(self, name: str, layers: int) -> torch.nn.Module:
        model: torch.nn.Module = transformers.AutoModel.from_pretrained(
            name, num_hidden_layers=layers, dtype=self.dtype
        )
        return model.to(self.device).eval()

    def sources(self, texts: Sequence[str]) -> list[Tensor]:
        """One [tokens, width] tensor for each text."""
        states = dict(self._run(self._whole, texts, MAX_SOURCE_TOKENS))
        return [states[index] for index in range(len(texts))]

    def replies(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], mean pooled."""
        pooled = torch.empty(len(texts), self.width, device=self.device)
        for index, states in self._run(self._lower, texts, MAX_REPLY_TOKENS):
            pooled[index] = states.mean(0)
        return pooled

    @torch.no_grad()
    def _run(
        self, model: torch.nn.Module, texts: Sequence[str], max_tokens: int
    ) -> Iterator[tuple[int, Tensor]]:
        if not texts:
            return
        tokens = self._tokenizer(list(texts), truncation=True, max_length=max_tokens)["input_ids"]
        # A text's padding depends on that text alone. Padding to the batch's longest would
        # change bfloat16 rounding, and so a verdict, with whatever shared the batch.
        by_length: dict[int, list[int]] = defaultdict(list)
        for index, ids in enumerate(tokens):
            by_length[len(ids) + -len(ids) % _PAD_STEP].append(index)
        pad = self._tokenizer.pad_token_id or 0
        for length, indices in by_length.items():
            size = _TOKENS_PER_BATCH[self.device.type] // length
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                rows = [tokens[index] for index in batch]
                padded = [row + [pad] * (length - len(row)) for row in rows]
                mask = [[1] * len(row) + [0] * (length - len(row)) for row in rows]
                states = model(
                    input_ids=torch.tensor(padded, device=self.device),
                    attention_mask=torch.tensor(mask, device=self.device),
                ).last_hidden_state.float()
                for index, row, state in zip(batch, rows, states, strict=True):
                    yield index, state[: len(row)]
