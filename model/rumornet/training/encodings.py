"""The encoder's output for every training text, kept on disk so that a run can resume."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rumornet.encoders.encoder import Encoder
from rumornet.progress import progress

_TEXTS_PER_SAVE = 512


class Encodings:
    """Stands in for the encoder, on the CPU and in half precision."""

    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self.spec = encoder.spec
        self.width, self.backend = encoder.width, encoder.backend
        names = {kind: f"{kind}-{mark}" for kind, mark in encoder.fingerprints().items()}
        self.fingerprint = " ".join(names.values())
        folder.mkdir(parents=True, exist_ok=True)
        self._sources, self._sentences, self._claims, self._replies = (
            _Store(getattr(encoder, kind), folder / f"{names[kind]}.sqlite", f"Encoding {kind}")
            for kind in ("sources", "sentences", "claims", "replies")
        )

    def sources(self, texts: Sequence[str]) -> list[Tensor]:
        return self._sources.get(texts)

    def sentences(self, texts: Sequence[str]) -> Tensor:
        return self._sentences.stacked(texts)

    def replies(self, texts: Sequence[str]) -> Tensor:
        return self._replies.stacked(texts)

    def claims(self, texts: Sequence[str]) -> Tensor:
        return self._claims.stacked(texts)


class _Store:
    def __init__(
        self,
        encode: Callable[[Sequence[str]], Iterable[Tensor]],
        path: Path,
        description: str,
    ) -> None:
        self._encode, self._description = encode, description
        self._loaded: dict[str, Tensor] = {}
        self._path = path
        (probe,) = encode(["probe"])
        self._width = probe.size(-1)

    def get(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's [vectors, width]."""
        if wanted := {text for text in texts if text not in self._loaded}:
            with closing(sqlite3.connect(self._path, timeout=60)) as store:
                store.execute(
                    "CREATE TABLE IF NOT EXISTS encoded (key BLOB PRIMARY KEY, value BLOB)"
                )
                missing = [text for text in wanted if not self._load(store, text)]
                self._save(store, sorted(missing, key=len))
        return [self._loaded[text] for text in texts]

    def stacked(self, texts: Sequence[str]) -> Tensor:
        """For an encoder that gives a text one vector."""
        if not (texts and self._width):
            return torch.empty(len(texts), self._width)
        return torch.cat(self.get(texts)).float()

    def _load(self, store: sqlite3.Connection, text: str) -> bool:
        row = store.execute("SELECT value FROM encoded WHERE key = ?", (_key(text),)).fetchone()
        if row:
            values = np.frombuffer(row[0], np.float16).reshape(-1, self._width)
            self._loaded[text] = torch.from_numpy(values.copy())
        return row is not None

    def _save(self, store: sqlite3.Connection, texts: list[str]) -> None:
        starts = range(0, len(texts), _TEXTS_PER_SAVE)
        for start in progress(starts, self._description) if len(starts) > 1 else starts:
            chunk = texts[start : start + _TEXTS_PER_SAVE]
            rows = [(_key(t), _pack(v)) for t, v in zip(chunk, self._encode(chunk), strict=True)]
            with store:
                store.executemany("INSERT OR REPLACE INTO encoded VALUES (?, ?)", rows)
            for text in chunk:
                self._load(store, text)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _pack(vectors: Tensor) -> bytes:
    return vectors.half().cpu().numpy().tobytes()
