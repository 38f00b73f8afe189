"""The reader on disk: a small encoder's tuned layers, with the heads that read its vector."""

from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from rumornet.errors import ModelError
from rumornet.text.lexicon import Floats

READER_FILE = "reader.safetensors"
_FORMAT_VERSION = "1"
_LAYERS = "layers."


@dataclass(frozen=True)
class Reader:
    """It says whether a post makes a rumor-like claim, and how a reply stands to it. In English."""

    encoder: str
    """The name of the encoder that was tuned."""
    layers: dict[str, Tensor]
    """The weights that replace that encoder's own."""
    heads: Tensor
    """[width + 1, roles + stances], over the mean token. The last row is the bias."""
    idf: Floats
    word_weights: Floats
    """[2 * buckets + 1]: a second opinion on claims, from TF-IDF. The last is the bias."""

    def to_bytes(self) -> bytes:
        tensors = {_LAYERS + name: value for name, value in self.layers.items()}
        tensors |= {"heads": self.heads, "idf": torch.tensor(self.idf)}
        tensors["word_weights"] = torch.tensor(self.word_weights)
        halves = {name: value.cpu().half().contiguous() for name, value in tensors.items()}
        # One entry, since safetensors writes several in no fixed order.
        return safetensors.torch.save(halves, {"reader": f"{_FORMAT_VERSION} {self.encoder}"})


def load_reader(folder: Path) -> Reader:
    path = folder / READER_FILE
    try:
        with safetensors.safe_open(path, "pt") as file:
            version, _, encoder = (file.metadata() or {}).get("reader", "").partition(" ")
            if version != _FORMAT_VERSION:
                raise ModelError(
                    f"{path} has reader format {version!r}; this release reads {_FORMAT_VERSION}"
                )
            tensors = {name: file.get_tensor(name).float() for name in file.offset_keys()}
        heads, idf, weights = (tensors.pop(name) for name in ("heads", "idf", "word_weights"))
    except FileNotFoundError as error:
        raise ModelError(f"{folder} has no {READER_FILE}") from error
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise ModelError(f"{path} is damaged: {error}") from error
    layers = {name.removeprefix(_LAYERS): value for name, value in tensors.items()}
    return Reader(encoder, layers, heads, idf.numpy(), weights.numpy())
