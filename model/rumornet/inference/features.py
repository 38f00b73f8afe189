"""Views and encoded texts, gathered into the network's tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from rumornet.cascade.post import Kind
from rumornet.cascade.view import CascadeView
from rumornet.inference.lexicon import Floats
from rumornet.network.inputs import GraphBatch, SourceBatch
from rumornet.text import normalize

_KIND_INDEX = {kind: index for index, kind in enumerate(get_args(Kind))}
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_EARLY_RANKS = np.array([1, 4, 16, 48])


@dataclass(frozen=True)
class Graph:
    features: Floats
    parents: NDArray[np.int64]
    replies: dict[int, str]
    """Normalised text by node."""
    summary: Floats


def graph_of(view: CascadeView) -> Graph:
    parents = np.array(view.parents, np.int64)
    nodes = len(parents)
    delays = np.array(view.delays_ms, np.float64)
    children = np.bincount(parents[1:], minlength=nodes)
    # Posts of one moment share a rank, so that their order changes nothing.
    rank = np.searchsorted(delays, delays)
    measures = [
        _log_time(delays),
        _log_time(np.maximum(delays - delays[parents], 0)),
        _log_time(delays / np.maximum(rank, 1)),
        np.log1p(view.depths) - 1,
        np.log1p(children),
        np.log1p(rank) / 2 - 1.5,
        np.full(nodes, np.log(view.posts) / 2 - 2),
        np.full(nodes, _log_time(np.array(float(view.age_ms)))),
        np.full(nodes, _log_time(np.array(view.age_ms / view.posts))),
    ]
    kinds = np.eye(len(_KIND_INDEX))[[_KIND_INDEX[kind] for kind in view.kinds]]
    features = np.column_stack([*measures, kinds]).astype(np.float32)
    replies = {node: normalize(text) for node, text in enumerate(view.texts) if node and text}
    return Graph(features, parents, replies, _summarize(view, delays, children, kinds))


def _summarize(
    view: CascadeView, delays: Floats, children: NDArray[np.intp], kinds: Floats
) -> Floats:
    nodes = len(delays)
    times = _log_time(delays)
    speaks = 1 - kinds[1:, _KIND_INDEX["retweet"]]
    answers_source = np.array(view.parents[1:]) == 0
    responses = max(nodes - 1, 1)
    summary = [
        np.log(view.posts),
        np.log(view.posts) ** 2,
        _log_time(np.array(float(view.age_ms))),
        *times[np.ceil(_QUANTILES * (nodes - 1)).astype(int)],
        *times[np.minimum(_EARLY_RANKS, nodes - 1)],
        times[1:].std() if nodes > 1 else 0,
        speaks.sum() / responses,
        speaks[:10].sum() / min(responses, 10),
        (speaks @ times[1:]) / max(speaks.sum(), 1) - times.mean(),
        (speaks * answers_source).sum() / responses,
        answers_source.sum() / responses,
        np.count_nonzero(children) / nodes,
        children[1:].max(initial=0) / nodes,
        np.log1p(np.mean(view.depths)),
    ]
    return np.array(summary, np.float32)


def _log_time(milliseconds: Floats) -> Floats:
    """Near 0 at ten minutes, and about 1 for each tenfold from there."""
    result: Floats = np.log10(milliseconds + 1000) - 5.8
    return result


def batch_graphs(graphs: Sequence[Graph]) -> tuple[GraphBatch, list[str]]:
    """The graphs as one, and the distinct reply texts that its `reply_rows` count."""
    sizes = np.array([len(graph.parents) for graph in graphs])
    roots = np.cumsum(sizes) - sizes
    cascade_of_node = np.repeat(np.arange(len(graphs)), sizes)
    parents = np.concatenate([graph.parents for graph in graphs]) + roots[cascade_of_node]
    children = np.delete(np.arange(len(parents)), roots)
    rows: dict[str, int] = {}
    replies = [
        (root + node, rows.setdefault(text, len(rows)))
        for graph, root in zip(graphs, roots.tolist(), strict=True)
        for node, text in graph.replies.items()
    ]
    reply_nodes, reply_rows = torch.tensor(replies, dtype=torch.int64).view(-1, 2).T
    batch = GraphBatch(
        features=torch.from_numpy(np.concatenate([graph.features for graph in graphs])),
        edges=torch.from_numpy(np.stack([parents[children], children])),
        cascade_of_node=torch.from_numpy(cascade_of_node),
        roots=torch.from_numpy(roots),
        reply_nodes=reply_nodes,
        reply_rows=reply_rows,
        summary=torch.from_numpy(np.stack([graph.summary for graph in graphs])),
    )
    return batch, list(rows)


def mean_tokens(tokens: Sequence[Tensor]) -> Floats:
    return torch.stack([states.float().mean(0) for states in tokens]).cpu().numpy()


def batch_sources(tokens: Sequence[Tensor], frequencies: Floats, lexical: Floats) -> SourceBatch:
    return SourceBatch(
        tokens=pad_sequence(list(tokens), batch_first=True).float(),
        lengths=torch.tensor([len(states) for states in tokens]),
        frequencies=torch.from_numpy(frequencies),
        lexical=torch.from_numpy(lexical),
    )
