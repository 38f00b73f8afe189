"""Labelled cascades, made ready for the network at several stages of their growth."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rumornet.cascade.graph import Cascade
from rumornet.corpora.labelled import LabelledCascade
from rumornet.inference.features import Graph, graph_of
from rumornet.text import normalize
from rumornet.training.encodings import EncodingCache

_PREFIX_POSTS = (5, 10, 25, 60, 150, 400)


@dataclass(frozen=True)
class Example:
    cascade: LabelledCascade
    text: str
    tokens: Tensor
    stages: list[Graph]
    """The cascade's prefixes, then the whole of it."""
    replies: dict[str, Tensor]
    """Encodings by text, shared among examples."""

    @property
    def encoder_width(self) -> int:
        return self.tokens.size(1)

    def encoded_replies(self, texts: Sequence[str]) -> Tensor:
        empty = torch.empty(0, self.encoder_width)
        return torch.cat([empty, *(self.replies[text] for text in texts)]).float()


def prepare(cascades: Sequence[LabelledCascade], encodings: EncodingCache) -> list[Example]:
    texts = [normalize(cascade.source.text) for cascade in cascades]
    stages = [_stages(cascade) for cascade in cascades]
    tokens = encodings.sources(texts)
    replies = encodings.replies(
        text for graphs in stages for graph in graphs for text in graph.replies.values()
    )
    return [
        Example(cascade, text, tokens[text], graphs, replies)
        for cascade, text, graphs in zip(cascades, texts, stages, strict=True)
    ]


def _stages(labelled: LabelledCascade) -> list[Graph]:
    cascade = Cascade()
    graphs = []
    for seen, post in enumerate(labelled.posts, 1):
        cascade.add(post)
        if (seen in _PREFIX_POSTS or seen == len(labelled.posts)) and (view := cascade.view()):
            graphs.append(graph_of(view))
    return graphs
