"""Which encoders a model reads with. This needs no torch."""

from typing import Literal

import msgspec

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REPLY_LAYERS = 3

Precision = Literal["auto", "bfloat16", "float32"]
"""`auto` is the fast path. The others are the transformers library as it comes."""


class EncoderSpec(msgspec.Struct, frozen=True):
    name: str = DEFAULT_ENCODER
    reply_layers: int = DEFAULT_REPLY_LAYERS
    sentences: str = DEFAULT_SENTENCE_ENCODER
    """A second, small encoder, trained so that texts of one meaning lie close together."""
