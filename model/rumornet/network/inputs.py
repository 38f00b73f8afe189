"""The tensors that the network takes."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from rumornet.encoders.device import send

NODE_FEATURES = 13
SUMMARY_FEATURES = 22


@dataclass(frozen=True)
class _Tensors:
    def to(self, device: torch.device) -> Self:
        return replace(self, **{f.name: send(getattr(self, f.name), device) for f in fields(self)})


@dataclass(frozen=True)
class SourceBatch(_Tensors):
    tokens: Tensor
    """[sources, longest, encoder width], padded with zeros."""
    lengths: Tensor
    frequencies: Tensor
    """[sources, words, classes]: how each word leans to each label."""
    lexical: Tensor
    """From `Lexicon.scores`, and then from `Reader.claims` in a model that has a reader."""


@dataclass(frozen=True)
class GraphBatch(_Tensors):
    """Several cascades as one graph. Each cascade's nodes are together, its source first."""

    features: Tensor
    """[nodes, NODE_FEATURES]"""
    edges: Tensor
    """[2, edges], parent to child."""
    cascade_of_node: Tensor
    roots: Tensor
    reply_rows: Tensor
    """For each reply with a text, its row among the encoded replies."""
    reply_nodes: Tensor
    """For each of those, its node; one past the last node if it came too late to have one."""
    cascade_of_reply: Tensor
    voices: Tensor
    """For each of those, its share of its cascade's crowd."""
    summary: Tensor
    """[cascades, SUMMARY_FEATURES]. The first is the log of the cascade's size."""
    typography: Tensor
    reply_scores: Tensor
    """[cascades, classes + 1], from `Lexicon.reply_scores`."""
