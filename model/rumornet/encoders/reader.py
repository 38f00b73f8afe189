"""The reader: a small encoder, tuned to say what a post does and how a reply stands to it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rumornet.text.lexicon import Floats, WordCounts
from rumornet.text.stances import ROLES

CLAIM_FEATURES = 3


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

    def claims(self, vectors: Tensor, counts: WordCounts) -> Floats:
        """[texts, 3]: a claim's log odds by the encoder and by TF-IDF, and a debunk's chance."""
        roles = self._logits(vectors)[:, : len(ROLES)].cpu()
        ordinary, claim, debunk = roles.T
        by_words = counts.tf_idf(self.idf) @ self.word_weights[:-1] + self.word_weights[-1]
        columns = [claim - torch.logaddexp(ordinary, debunk), by_words, roles.softmax(1)[:, 2]]
        return np.column_stack([np.asarray(column) for column in columns]).astype(np.float32)

    def with_stances(self, vectors: Tensor) -> Tensor:
        """Each reply's vector, then its chance of each stance."""
        return torch.cat([vectors, self._logits(vectors)[:, len(ROLES) :].softmax(1)], 1)

    def _logits(self, vectors: Tensor) -> Tensor:
        heads = self.heads.to(vectors.device)
        return vectors @ heads[:-1] + heads[-1]
