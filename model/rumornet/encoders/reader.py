"""The reader: a small encoder, tuned to say what a post does and how a reply stands to it."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from rumornet.text.lexicon import Floats, WordCounts
from rumornet.text.stances import ROLES

CLAIM_FEATURES = 3
_DEBUNK_MARGIN = 2.0  # TF-IDF takes a debunk for its claim, so even a hint must count


@dataclass(frozen=True, eq=False)
class Reader:
    """It knows only English. `Encoder` makes the vectors that its methods take."""

    encoder: str
    """The name of the encoder that was tuned."""
    layers: dict[str, Tensor]
    """The weights that replace that encoder's own."""
    heads: Tensor
    """[width + 1, roles + stances], over the mean token. The last row is the bias."""
    idf: Floats
    word_weights: Floats
    """[2 * buckets + 1]: a second opinion on claims, from TF-IDF. The last is the bias."""

    def to(self, device: torch.device) -> Reader:
        return replace(self, heads=self.heads.to(device))

    def claims(self, vectors: Tensor, counts: WordCounts) -> Floats:
        """[texts, 3]: the encoder's log odds of a claim, TF-IDF's, and how much like a debunk."""
        ordinary, claim, debunk = self._logits(vectors)[:, : len(ROLES)].cpu().T
        by_words = counts.tf_idf(self.idf) @ self.word_weights[:-1] + self.word_weights[-1]
        debunking = softplus(debunk - torch.logaddexp(ordinary, claim) + _DEBUNK_MARGIN)
        columns = [claim - torch.logaddexp(ordinary, debunk), by_words, debunking]
        return np.column_stack([np.asarray(column) for column in columns]).astype(np.float32)

    def debunk_chances(self, vectors: Tensor) -> list[float]:
        roles = self._logits(vectors)[:, : len(ROLES)].softmax(1)
        return roles[:, ROLES.index("debunk")].tolist()

    def stances(self, vectors: Tensor) -> Tensor:
        """Each reply's chance of each stance."""
        return self._logits(vectors)[:, len(ROLES) :].softmax(1)

    def _logits(self, vectors: Tensor) -> Tensor:
        heads = self.heads.to(vectors.device)
        return vectors @ heads[:-1] + heads[-1]
