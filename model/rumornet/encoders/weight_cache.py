"""What a start makes of an encoder's files, kept in the user's cache, since that takes seconds."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import torch
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

_MOST_BYTES = 2**30

Weights = dict[str, torch.Tensor]


def cached(causes: Iterable[bytes], compute: Callable[[], Weights]) -> Weights:
    """`causes` is all that the result depends on. Without a writable cache, each call computes."""
    digest = hashlib.sha256()
    for cause in causes:
        digest.update(cause)
    path = user_cache_path("rumorwatch") / "weights" / f"{digest.hexdigest()}.safetensors"
    with suppress(OSError, SafetensorError):
        weights = load_file(path)
        with suppress(OSError):
            path.touch()
        return weights
    weights = compute()
    with suppress(OSError, SafetensorError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed when whole, since several workers may start at once.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete_on_close=False) as file:
            save_file(weights, file.name)
            Path(file.name).replace(path)
        _drop_least_used(path.parent)
    return weights


def cached_text(causes: Iterable[bytes], compute: Callable[[], str]) -> str:
    stored = cached(
        causes, lambda: {"text": torch.tensor([*compute().encode()], dtype=torch.uint8)}
    )
    return stored["text"].numpy().tobytes().decode()


def _drop_least_used(folder: Path) -> None:
    newest, *older = sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime)
    total = newest.stat().st_size
    for path in older:
        total += path.stat().st_size
        if total > _MOST_BYTES:
            path.unlink()
