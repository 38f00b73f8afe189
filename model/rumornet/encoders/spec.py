"""Which encoders a model reads with. This needs no torch."""

from typing import Literal

import msgspec

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REPLY_LAYERS = 3

Precision = Literal["auto", "bfloat16", "float32"]
"""`auto` is the fast path. The others are the transformers library as it comes."""


class Pin(msgspec.Struct, frozen=True):
    """Exactly which files an encoder's name stands for."""

    name: str
    revision: str | None
    """The hub's commit. None for a folder."""
    files: dict[str, str]
    """The SHA-256 of each."""


class EncoderSpec(msgspec.Struct, frozen=True):
    name: str = DEFAULT_ENCODER
    reply_layers: int = DEFAULT_REPLY_LAYERS
    sentences: str = DEFAULT_SENTENCE_ENCODER
    """A second, small encoder, trained so that texts of one meaning lie close together."""
    pins: tuple[Pin, ...] = ()
    """For these two and the reader's. Empty before training, and in older models."""


DEFAULT_PINS = (
    Pin(
        DEFAULT_ENCODER,
        "86b5e0934494bd15c9632b12f734a8a67f723594",
        {
            "config.json": "7160e1553ad2ca51d8c1cb066be533db31826e12d173824c1bb0cb1a4f187d20",
            "model.safetensors": "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3",
            "tokenizer.json": "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
            "tokenizer_config.json": (
                "a025160ef0431f1a392f6f050c1310f4c5d9fb6f275932dbccba73c4d214bf10"
            ),
            "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        },
    ),
    Pin(
        DEFAULT_SENTENCE_ENCODER,
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {
            "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            "special_tokens_map.json": (
                "303df45a03609e4ead04bc3dc1536d0ab19b5358db685b6f3da123d05ec200e3"
            ),
            "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "tokenizer_config.json": (
                "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b"
            ),
            "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        },
    ),
)
"""What these names mean wherever no model says otherwise."""
