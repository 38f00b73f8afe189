"""A model's description, model.json. Reading it needs no torch."""

from pathlib import Path

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumornet.errors import ModelError

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
DEFAULT_MODEL = Path(__file__).parent.parent / "default_model"
DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_REPLY_LAYERS = 3

FOUR_CLASSES = ("non-rumor", "false", "true", "unverified")
TWO_CLASSES = ("non-rumor", "rumor")


class EncoderSpec(msgspec.Struct, frozen=True):
    name: str = DEFAULT_ENCODER
    reply_layers: int = DEFAULT_REPLY_LAYERS


class NetworkShape(msgspec.Struct, frozen=True):
    classes: int
    encoder_width: int
    width: int = 192
    """Of the three vectors that are fused."""
    token_width: int = 96
    node_width: int = 64
    valve_alpha: float = 0.25


class Manifest(msgspec.Struct, frozen=True):
    format_version: int
    version: str
    weights_sha256: str
    classes: tuple[str, ...]
    scripts: tuple[str, ...]
    """The writing systems that the model was trained on."""
    encoder: EncoderSpec
    shape: NetworkShape
    forecast: SizeForecast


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
