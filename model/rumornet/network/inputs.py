"""The tensors that the network takes."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

NODE_FEATURES = 13
SUMMARY_FEATURES = 22


@dataclass(frozen=True)
class _Tensors:
    def to(self, device: torch.device) -> Self:
        return replace(self, **{f.name: getattr(self, f.name).to(device) for f in fields(self)})


@dataclass(frozen=True)
class SourceBatch(_Tensors):
    tokens: Tensor
    """[sources, longest, encoder width], padded with zeros."""
    lengths: Tensor
    frequencies: Tensor
    """[sources, words, classes]: how each word leans to each label."""
    lexical: Tensor
    """[sources, 3 * classes + 1], from `Lexicon.scores`."""


@dataclass(frozen=True)
class GraphBatch(_Tensors):
    """Several cascades as one graph. Each cascade's nodes are together, its source first."""

    features: Tensor
    """[nodes, NODE_FEATURES]"""
    edges: Tensor
    """[2, edges], parent to child."""
    cascade_of_node: Tensor
    roots: Tensor
    reply_nodes: Tensor
    """The nodes that have a reply text."""
    reply_rows: Tensor
    """For each of those, its row among the encoded replies."""
    summary: Tensor
    """[cascades, SUMMARY_FEATURES]. The first is the log of the cascade's size."""
    reply_scores: Tensor
    """[cascades, classes + 1], from `Lexicon.reply_scores`."""
