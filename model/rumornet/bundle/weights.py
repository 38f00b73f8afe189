"""A model on disk: model.json beside model.safetensors. Nothing is pickled."""

import hashlib
from dataclasses import dataclass, fields
from pathlib import Path

import msgspec
import safetensors.torch
import torch

from rumornet.bundle.manifest import MANIFEST_FILE, Manifest, read_manifest
from rumornet.errors import ModelError
from rumornet.network.fusion import RumorNet
from rumornet.text.lexicon import Lexicon

WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    network: RumorNet
    lexicon: Lexicon


def save_model(model: Model, folder: Path) -> Manifest:
    """The saved manifest also has the weights' checksum, and a version that follows from it."""
    tensors = {f"network.{name}": value.cpu() for name, value in model.network.state_dict().items()}
    for part in fields(Lexicon):
        tensors[f"lexicon.{part.name}"] = torch.tensor(getattr(model.lexicon, part.name)).half()
    weights = safetensors.torch.save({name: value.contiguous() for name, value in tensors.items()})
    checksum = hashlib.sha256(weights).hexdigest()
    manifest = msgspec.structs.replace(
        model.manifest, weights_sha256=checksum, version=checksum[:12]
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(weights)
    (folder / MANIFEST_FILE).write_bytes(msgspec.json.encode(manifest) + b"\n")
    return manifest


def load_model(folder: Path) -> Model:
    manifest = read_manifest(folder)
    path = folder / WEIGHTS_FILE
    try:
        weights = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{folder} is not a model: {path.name}: {error.strerror}") from error
    if hashlib.sha256(weights).hexdigest() != manifest.weights_sha256:
        raise ModelError(f"{path} is damaged, or is not the file that {MANIFEST_FILE} describes")
    tensors = safetensors.torch.load(weights)
    lexicon = Lexicon(*(tensors.pop(f"lexicon.{p.name}").float().numpy() for p in fields(Lexicon)))
    network = RumorNet(len(manifest.classes), manifest.encoder_width, manifest.shape)
    try:
        network.load_state_dict({k.removeprefix("network."): v for k, v in tensors.items()})
    except RuntimeError as error:
        raise ModelError(f"{path} does not have the shape that {MANIFEST_FILE} gives") from error
    return Model(manifest, network.eval(), lexicon)
