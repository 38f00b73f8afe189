"""A model's encoders: BERT or any other that transformers loads, one for sentences, the reader."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rumornet.encoders.backends import load_transformer
from rumornet.encoders.reader import Reader
from rumornet.encoders.spec import EncoderSpec, Pin, Precision
from rumornet.encoders.stock import load_weights
from rumornet.encoders.transformer import Transformer
from rumornet.encoders.weight_cache import Weights
from rumornet.text.format_1 import own_words

MAX_SOURCE_TOKENS = 128
MAX_REPLY_TOKENS = 64


class SentenceEncoder:
    def __init__(
        self, name: str, device: torch.device, precision: Precision, pins: Sequence[Pin] = ()
    ) -> None:
        self.transformer = load_transformer(name, device, precision, pins=pins)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], of unit length."""
        wording = [own_words(text) for text in texts]
        return normalize(self.transformer.means(wording, MAX_SOURCE_TOKENS))


class Encoder:
    """A source keeps a vector for each token, and a reply gets one vector."""

    def __init__(
        self,
        spec: EncoderSpec,
        device: torch.device,
        precision: Precision = "auto",
        reader: Reader | None = None,
    ) -> None:
        pins, lower_layers = spec.pins, None if reader else spec.reply_layers
        self._transformer = load_transformer(spec.name, device, precision, None, pins, lower_layers)
        self.sentence_encoder = SentenceEncoder(spec.sentences, device, precision, pins)
        self._tuned_layers = layers = reader.layers if reader else None
        self._tuned = (
            load_transformer(reader.encoder, device, precision, layers, pins) if reader else None
        )
        self.width = self._transformer.width
        self.sentence_width = self.sentence_encoder.transformer.width
        parts = [self._transformer, self.sentence_encoder.transformer, *filter(None, [self._tuned])]
        self.backend = " and ".join(dict.fromkeys(part.backend for part in parts))
        found = [part.files.pin for part in parts]
        distinct = tuple({pin.name: pin for pin in found}.values())
        self.spec = EncoderSpec(found[0].name, spec.reply_layers, found[1].name, distinct)

    def fingerprints(self) -> dict[str, str | None]:
        """By method: with the text, all that its result depends on. It reads the weights again."""
        own = _fingerprint(self._transformer)
        tuned = _fingerprint(self._tuned, self._tuned_layers) if self._tuned else None
        return {
            "sources": own,
            "sentences": _fingerprint(self.sentence_encoder.transformer),
            "claims": tuned,
            "replies": tuned or f"{own}-{self.spec.reply_layers}",
        }

    def sources(self, texts: Sequence[str]) -> list[Tensor]:
        """One [tokens, width] tensor for each text."""
        return self._transformer.states(texts, MAX_SOURCE_TOKENS)

    def sentences(self, texts: Sequence[str]) -> Tensor:
        return self.sentence_encoder(texts)

    def claims(self, texts: Sequence[str]) -> Tensor:
        """The reader's vector of each source. Without a reader it has no width."""
        if self._tuned:
            return self._tuned.means(texts, MAX_SOURCE_TOKENS)
        return torch.empty(len(texts), 0)

    def replies(self, texts: Sequence[str]) -> Tensor:
        """Mean pooled: by the reader, or without one by the encoder's lower layers."""
        if self._tuned:
            return self._tuned.means(texts, MAX_REPLY_TOKENS)
        return self._transformer.means(texts, MAX_REPLY_TOKENS, self.spec.reply_layers)


def _fingerprint(transformer: Transformer, tuned: Weights | None = None) -> str:
    return transformer.fingerprint(load_weights(transformer.files, tuned, torch.float32))
