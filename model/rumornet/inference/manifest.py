"""A model's description, model.json. Reading it needs no torch."""

from pathlib import Path
from typing import Literal

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumornet.errors import ModelError

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
DEFAULT_MODEL = Path(__file__).parent.parent / "default_model"
DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REPLY_LAYERS = 3
DEFAULT_EPOCHS = 14

Precision = Literal["auto", "bfloat16", "float32"]
"""`auto` is the fast path. The others are the transformers library as it comes."""
Branch = Literal["text", "top_down", "bottom_up"]


class EncoderSpec(msgspec.Struct, frozen=True):
    name: str = DEFAULT_ENCODER
    reply_layers: int = DEFAULT_REPLY_LAYERS
    sentences: str = DEFAULT_SENTENCE_ENCODER
    """A second, small encoder, trained so that texts of one meaning lie close together."""


class NetworkShape(msgspec.Struct, frozen=True):
    width: int = 192
    """Of the three vectors that are fused."""
    token_width: int = 96
    node_width: int = 64
    branches: tuple[Branch, ...] = ("text", "top_down", "bottom_up")
    valve_alpha: float = 0.25
    variational: bool = True
    classifier_depth: int = 3
    direct_paths: bool = True


class Writing(msgspec.Struct, frozen=True):
    """What the training sources were written in."""

    scripts: tuple[str, ...]
    languages: tuple[str, ...]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int
    version: str = "unsaved"
    weights_sha256: str = ""
    classes: tuple[str, ...]
    """The first is always non-rumor."""
    rumor_share: float
    """Of the training cascades."""
    writing: Writing
    encoder: EncoderSpec
    encoder_width: int
    shape: NetworkShape
    forecast: SizeForecast
    non_rumor_peaks: list[list[float]] = []
    """For each held-out non-rumor, the probabilities at the look that came nearest a flag."""


class _Versioned(msgspec.Struct):
    format_version: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    try:
        data = path.read_bytes()
        found = msgspec.json.decode(data, type=_Versioned).format_version
        if found != FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {found}; this release reads format {FORMAT_VERSION}"
            )
        return msgspec.json.decode(data, type=Manifest)
    except OSError as error:
        raise ModelError(f"{folder} is not a model: {path.name}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise ModelError(f"{path} is damaged: {error}") from error
