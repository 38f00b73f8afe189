"""The whole network. Reading texts is apart from `weigh`, so that a scorer reads each once."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from rumornet.encoders.reader import CLAIM_FEATURES
from rumornet.network.bigcn import DirectedGcn
from rumornet.network.calibration import Calibration, Opinions
from rumornet.network.direct import DirectPaths, Format1Paths, Signals
from rumornet.network.inputs import NODE_FEATURES, GraphBatch, SourceBatch
from rumornet.network.shape import NetworkShape
from rumornet.network.text_branch import TextBranch, attend
from rumornet.network.valve import FrequencyValve
from rumornet.text.stances import STANCES

_DROPOUT = 0.4
_SOURCE_DROPOUT = 0.4
_STANCE_SCALE = 4.0  # to be heard beside the hundreds of numbers that a reply's text gives


class RumorNet(nn.Module):
    def __init__(
        self,
        classes: int,
        encoder_width: int,
        shape: NetworkShape,
        reader_width: int = 0,
        format_1: bool = False,
    ) -> None:
        """`reader_width` is 0 in a model without a reader."""
        super().__init__()
        width, node_width = shape.width, shape.node_width
        self.token_input = _text_input(encoder_width, shape.token_width)
        self.text = TextBranch(shape.token_width, width)
        self.valve = FrequencyValve(classes, width, shape.valve_alpha, shape.variational)
        self.source_node = nn.Linear(shape.token_width, node_width)
        self.reply_node = _text_input(reader_width or encoder_width, node_width)
        self.stance_node = nn.Linear(len(STANCES), node_width, bias=False) if reader_width else None
        self.node = _mlp([NODE_FEATURES, node_width, node_width])
        self.top_down = DirectedGcn(node_width, width)
        self.bottom_up = DirectedGcn(node_width, width)
        self.branch_weights = nn.Parameter(torch.zeros(len(shape.branches)))
        self.classify = _mlp(
            [*(width >> layer for layer in range(shape.classifier_depth)), classes]
        )
        direct = Format1Paths(classes) if format_1 else DirectPaths(classes, bool(reader_width))
        self.direct = direct if shape.direct_paths else None
        self.calibration = Calibration(format_1)
        self._branches = shape.branches
        self.familiarity_column = (3 if format_1 else 4) * classes
        claims, stances = (CLAIM_FEATURES, len(STANCES)) if reader_width else (0, 0)
        self.lexical_width = self.familiarity_column + 1 + claims
        self._source_parts = [width, node_width, self.lexical_width]
        self._reply_parts = [node_width, stances]
        self.source_width, self.reply_width = sum(self._source_parts), sum(self._reply_parts)

    def read_sources(self, sources: SourceBatch) -> Tensor:
        """All that the network needs of each source text, as one row."""
        positions = torch.arange(sources.tokens.size(1), device=sources.tokens.device)
        mask = positions < sources.lengths.unsqueeze(1)
        tokens = self.token_input(sources.tokens)
        text, sequence = self.text(tokens, mask)
        text = self.valve(text, sources.frequencies)
        scores = torch.einsum("bw,btw->bt", text, sequence) / text.size(1) ** 0.5
        text = text + attend(scores, sequence, mask)
        node = self.source_node(attend(torch.zeros_like(scores), tokens, mask))
        learnt = torch.cat([layer_norm(text, text.shape[1:]), node], 1)
        if self.training:
            # The text alone can fit the training set, which would leave the graph untaught.
            learnt = learnt * (torch.rand_like(learnt[:, :1]) > _SOURCE_DROPOUT)
        return torch.cat([learnt, sources.lexical], 1)

    def lexical_part(self, sources: Tensor) -> Tensor:
        return sources[:, -self.lexical_width :]

    def read_replies(self, encoded: Tensor) -> Tensor:
        """Each reply's node, then its stances. With a reader, `encoded` must end with those."""
        vectors, stances = encoded.tensor_split([encoded.size(1) - self._reply_parts[1]], 1)
        nodes = self.reply_node(vectors)
        if self.stance_node:
            nodes = nodes + self.stance_node(_STANCE_SCALE * stances)
        return torch.cat([nodes, stances], 1)

    def ignore_replies(self) -> None:
        """For training that has none: left as they began, these weights would add noise."""
        for part in filter(None, (self.reply_node, self.stance_node)):
            for parameter in part.parameters():
                nn.init.zeros_(parameter)

    def stance_part(self, replies: Tensor) -> Tensor:
        return replies[:, self._reply_parts[0] :]

    def weigh(self, sources: Tensor, replies: Tensor, graphs: GraphBatch) -> Opinions:
        """From the rows that `read_sources` and `read_replies` gave. `calibration` makes logits."""
        text, source_nodes, lexical = sources.split(self._source_parts, 1)
        reply_nodes, stances = replies[graphs.reply_rows].split(self._reply_parts, 1)
        nodes = pad(self.node(graphs.features), (0, 0, 0, 1))  # a last row for late replies
        nodes = nodes.index_add(0, graphs.roots, source_nodes)
        nodes = nodes.index_add(0, graphs.reply_nodes, reply_nodes)[:-1]
        branches = [text] if "text" in self._branches else []
        if "top_down" in self._branches:
            branches.append(self.top_down(nodes, graphs.edges, graphs))
        if "bottom_up" in self._branches:
            branches.append(self.bottom_up(nodes, graphs.edges.flip(0), graphs))
        deep = self.classify(torch.stack(branches, 2) @ self.branch_weights.softmax(0))
        direct = self.direct(Signals.of(lexical, stances, graphs)) if self.direct else deep
        return Opinions(
            deep, direct, lexical[:, self.familiarity_column, None], graphs.summary[:, :1]
        )


def _mlp(widths: list[int]) -> nn.Module:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _text_input(encoder_width: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(encoder_width, elementwise_affine=False),
        nn.Linear(encoder_width, width),
        nn.Dropout(_DROPOUT),
    )
