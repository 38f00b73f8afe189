"""An encoder's shape and tokenizer, as transformers reads them.

Its readers take over a second to import, so what they give is cached.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import msgspec
import tokenizers
import transformers

from rumornet.encoders.files import EncoderFiles
from rumornet.encoders.weight_cache import cached_text


def read_config(files: EncoderFiles) -> Any:
    """With every default filled in."""

    def resolved() -> str:
        config = transformers.AutoConfig.from_pretrained(files.folder)
        return str(config.to_json_string(use_diff=False))

    return SimpleNamespace(**json.loads(cached_text(_causes(files, "config"), resolved)))


class Tokenizer:
    def __init__(self, files: EncoderFiles) -> None:
        self._files = files
        exported = cached_text(_causes(files, "tokenizer"), self._export)
        self._backend: Any = tokenizers.Tokenizer.from_str(exported) if exported else None

    @cached_property
    def stock(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._files.folder)

    def __call__(self, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
        if not texts:
            return []
        if backend := self._backend:
            # The same tokens, without the offsets and masks that take most of the wrapper's time.
            backend.enable_truncation(max_tokens, direction=backend.truncation["direction"])
            return [encoding.ids for encoding in backend.encode_batch_fast(list(texts))]
        encoded = self.stock(list(texts), truncation=True, max_length=max_tokens)
        tokens: list[list[int]] = encoded["input_ids"]
        return tokens

    def _export(self) -> str:
        """Empty for a tokenizer that is written in Python."""
        if not (backend := getattr(self.stock, "backend_tokenizer", None)):
            return ""
        backend.no_padding()
        backend.enable_truncation(512, direction=self.stock.truncation_side)  # to keep the side
        return str(backend.to_str())


def _causes(files: EncoderFiles, part: str) -> list[bytes]:
    versions = transformers.__version__, tokenizers.__version__
    return [msgspec.json.encode([part, versions, files.pin.files])]
