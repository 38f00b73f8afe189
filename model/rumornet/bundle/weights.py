"""A model on disk: model.json, model.safetensors and any reader. Nothing is pickled."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import msgspec
import safetensors.torch
import torch

from rumornet.bundle.manifest import MANIFEST_FILE, Manifest, read_manifest
from rumornet.bundle.reader import READER_FILE, parse_reader, reader_bytes
from rumornet.encoders.reader import Reader
from rumornet.errors import ModelError
from rumornet.network.fusion import RumorNet
from rumornet.text import format_1
from rumornet.text.lexicon import Lexicon
from rumornet.text.plain import plain

WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    network: RumorNet
    lexicon: Lexicon
    reader: Reader | None = None
    screen: torch.Tensor | None = None
    """From the small encoders' vectors to an estimate of BERT's part of a source's row."""

    @property
    def normalize(self) -> Callable[[str], str]:
        return format_1.normalize if self.manifest.format_version == 1 else plain


def save_model(model: Model, folder: Path) -> Manifest:
    """The saved manifest also has the weights' checksum, and a version that follows from it."""
    tensors = {f"network.{name}": value.cpu() for name, value in model.network.state_dict().items()}
    for part in fields(Lexicon):
        tensors[f"lexicon.{part.name}"] = torch.tensor(getattr(model.lexicon, part.name)).half()
    if model.screen is not None:
        tensors["screen"] = model.screen
    weights = safetensors.torch.save({name: value.contiguous() for name, value in tensors.items()})
    reader = reader_bytes(model.reader) if model.reader else b""
    manifest = msgspec.structs.replace(
        model.manifest,
        weights_sha256=_checksum(weights),
        reader_sha256=_checksum(reader) if reader else None,
        version=_checksum(weights + reader)[:12],
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(weights)
    if reader:
        (folder / READER_FILE).write_bytes(reader)
    (folder / MANIFEST_FILE).write_bytes(msgspec.json.encode(manifest) + b"\n")
    return manifest


def load_model(folder: Path) -> Model:
    manifest, path, reader = read_manifest(folder), folder / WEIGHTS_FILE, None
    weights = _checked(path, manifest.weights_sha256)
    if manifest.reader_sha256:
        own = folder / READER_FILE
        reader = parse_reader(_checked(own, manifest.reader_sha256), own)
    tensors = safetensors.torch.load(weights)
    lexicon = Lexicon(*(tensors.pop(f"lexicon.{p.name}").float().numpy() for p in fields(Lexicon)))
    network, screen = untrained_network(manifest, reader), tensors.pop("screen", None)
    try:
        network.load_state_dict({k.removeprefix("network."): v for k, v in tensors.items()})
    except RuntimeError as error:
        raise ModelError(f"{path} does not have the shape that {MANIFEST_FILE} gives") from error
    return Model(manifest, network.eval(), lexicon, reader, screen)


def untrained_network(manifest: Manifest, reader: Reader | None) -> RumorNet:
    return RumorNet(
        len(manifest.classes),
        manifest.encoder_width,
        manifest.shape,
        reader_width=len(reader.heads) - 1 if reader else 0,
        format_1=manifest.format_version == 1,
    )


def _checked(path: Path, checksum: str) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path.parent} is not a model: {path.name}: {error.strerror}") from error
    if _checksum(data) != checksum:
        raise ModelError(f"{path} is damaged, or is not the file that {MANIFEST_FILE} describes")
    return data


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
