"""A model's description, model.json. Reading it needs no torch."""

from pathlib import Path

import msgspec

from rumornet.cascade.forecast import SizeForecast
from rumornet.encoders.spec import EncoderSpec
from rumornet.errors import ModelError
from rumornet.network.shape import NetworkShape
from rumornet.text.writing import Writing

FORMAT_VERSION = 2
MANIFEST_FILE = "model.json"
DEFAULT_MODEL = Path(__file__).parent.parent / "default_model"
DEFAULT_EPOCHS = 14


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int
    version: str = "unsaved"
    weights_sha256: str = ""
    reader_sha256: str | None = None
    """None in a model without a reader."""
    classes: tuple[str, ...]
    """The first is always non-rumor."""
    rumor_share: float
    """Of the training cascades."""
    stream_rumor_share: float | None = None
    """What the probabilities are re-weighted to, unless the operator gives another."""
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
        if not 1 <= found <= FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {found}; this release reads 1 to {FORMAT_VERSION}"
            )
        return msgspec.json.decode(data, type=Manifest)
    except OSError as error:
        raise ModelError(f"{folder} is not a model: {path.name}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise ModelError(f"{path} is damaged: {error}") from error
