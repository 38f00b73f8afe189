"""The encoder's output for every training text, kept on disk so that a run can resume."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rumornet.inference.encoder import Encoder
from rumornet.progress import progress

_TEXTS_PER_SAVE = 512
_PROBE = "A probe, whose encoding tells one encoder's weights from another's."


class EncodingCache:
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self.encoder = encoder
        self._folder = folder

    def sources(self, texts: Iterable[str]) -> dict[str, Tensor]:
        return self._cached(texts, self.encoder.sources, "Encoding sources")

    def replies(self, texts: Iterable[str]) -> dict[str, Tensor]:
        return self._cached(texts, self.encoder.replies, "Encoding replies")

    def _cached(
        self,
        texts: Iterable[str],
        encode: Callable[[Sequence[str]], Iterable[Tensor]],
        description: str,
    ) -> dict[str, Tensor]:
        """Each text's [vectors, width], in half precision."""
        keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
        # Named by what the encoder computes: a name or a folder can come to hold other weights.
        (probe,) = encode([_PROBE])
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"{hashlib.sha256(_pack(probe)).hexdigest()[:16]}.sqlite"
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS encoded (key BLOB PRIMARY KEY, value BLOB)")
            stored = {key for (key,) in store.execute("SELECT key FROM encoded")}
            missing = sorted((text for text, key in keys.items() if key not in stored), key=len)
            starts = range(0, len(missing), _TEXTS_PER_SAVE)
            for start in progress(starts, description) if missing else ():
                chunk = missing[start : start + _TEXTS_PER_SAVE]
                rows = [(keys[t], _pack(v)) for t, v in zip(chunk, encode(chunk), strict=True)]
                with store:
                    store.executemany("INSERT OR REPLACE INTO encoded VALUES (?, ?)", rows)
            query = "SELECT value FROM encoded WHERE key = ?"
            return {
                text: self._unpack(store.execute(query, (key,)).fetchone()[0])
                for text, key in keys.items()
            }

    def _unpack(self, data: bytes) -> Tensor:
        return torch.from_numpy(np.frombuffer(data, np.float16).copy()).view(-1, self.encoder.width)


def _pack(vectors: Tensor) -> bytes:
    return vectors.half().cpu().numpy().tobytes()
