"""The reader on disk. It has its own file, so that one reader can serve many models."""

import json
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from rumornet.encoders.reader import Reader
from rumornet.errors import ModelError

READER_FILE = "reader.safetensors"
_FORMAT_VERSION = "1"
_LAYERS = "layers."


def reader_bytes(reader: Reader) -> bytes:
    tensors = {_LAYERS + name: value for name, value in reader.layers.items()}
    tensors |= {"heads": reader.heads, "idf": torch.tensor(reader.idf)}
    tensors["word_weights"] = torch.tensor(reader.word_weights)
    halves = {name: value.cpu().half().contiguous() for name, value in tensors.items()}
    # One entry, since safetensors writes several in no fixed order.
    return safetensors.torch.save(halves, {"reader": f"{_FORMAT_VERSION} {reader.encoder}"})


def load_reader(folder: Path) -> Reader:
    path = folder / READER_FILE
    try:
        return parse_reader(path.read_bytes(), path)
    except FileNotFoundError as error:
        raise ModelError(f"{folder} has no {READER_FILE}") from error
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def parse_reader(data: bytes, path: Path) -> Reader:
    """`path` only names the file in a message."""
    try:
        tensors = {name: value.float() for name, value in safetensors.torch.load(data).items()}
        version, _, encoder = _metadata(data).get("reader", "").partition(" ")
        if version != _FORMAT_VERSION:
            raise ModelError(
                f"{path} has reader format {version!r}; this release reads {_FORMAT_VERSION}"
            )
        heads, idf, weights = (tensors.pop(name) for name in ("heads", "idf", "word_weights"))
    except (KeyError, safetensors.SafetensorError) as error:
        raise ModelError(f"{path} is damaged: {error}") from error
    layers = {name.removeprefix(_LAYERS): value for name, value in tensors.items()}
    return Reader(encoder, layers, heads, idf.numpy(), weights.numpy())


def _metadata(data: bytes) -> dict[str, str]:
    """safetensors gives this only from a file. Its header is JSON, after eight bytes of length."""
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return header.get("__metadata__") or {}
