"""The frozen text encoders: BERT or any other that transformers loads, and one for sentences."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rumornet.encoders.backends import load_transformer
from rumornet.encoders.spec import EncoderSpec, Precision
from rumornet.text.normalizing import own_words

MAX_SOURCE_TOKENS = 128
MAX_REPLY_TOKENS = 64


class SentenceEncoder:
    def __init__(self, name: str, device: torch.device, precision: Precision) -> None:
        self.transformer = load_transformer(name, device, precision)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], of unit length."""
        wording = [own_words(text) for text in texts]
        return normalize(self.transformer.means(wording, MAX_SOURCE_TOKENS))


class Encoder:
    """A source keeps a vector for each token. A reply gets one vector, from the lower layers."""

    def __init__(
        self, spec: EncoderSpec, device: torch.device, precision: Precision = "auto"
    ) -> None:
        self._transformer = load_transformer(spec.name, device, precision)
        self._sentences = SentenceEncoder(spec.sentences, device, precision)
        self.width = self._transformer.width
        self.sentence_width = self._sentences.transformer.width
        self.backend = self._transformer.backend
        self.spec = EncoderSpec(
            self._transformer.name, spec.reply_layers, self._sentences.transformer.name
        )

    def sources(self, texts: Sequence[str]) -> list[Tensor]:
        """One [tokens, width] tensor for each text."""
        return self._transformer.states(texts, MAX_SOURCE_TOKENS)

    def sentences(self, texts: Sequence[str]) -> Tensor:
        return self._sentences(texts)

    def replies(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], mean pooled."""
        return self._transformer.means(texts, MAX_REPLY_TOKENS, self.spec.reply_layers)
