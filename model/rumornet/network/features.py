"""Views and encoded texts, gathered into the network's tensors."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rumornet.cascade.forest import Forest
from rumornet.cascade.view import KINDS, CascadeView
from rumornet.encoders.device import send
from rumornet.encoders.reader import Reader
from rumornet.encoders.transformer import mean_by_text
from rumornet.network.inputs import GraphBatch, SourceBatch
from rumornet.text.lexicon import Floats, WordCounts
from rumornet.text.plain import plain, typography

_NODES_PER_PASS = {"cpu": 4096, "cuda": 2**18}  # on a CPU, to stay in its cache
_RETWEET = KINDS.index("retweet")
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_EARLY_RANKS = np.array([1, 4, 16, 48])
_NESTED_VOICE = 0.4  # a reply to a reply may be about that one, and not about the source
_SILENT_VOICES = 4  # so that one reply is not a crowd


@dataclass(frozen=True, eq=False)
class Graph:
    features: Floats
    parents: NDArray[np.int64]
    replies: dict[int, str]
    """Normalised text by node. Late replies are numbered on from the last node."""
    voices: list[float]
    """For each reply, its share of the crowd."""
    summary: Floats
    typography: tuple[float, ...]
    """Of the source."""


def graphs_of(views: Sequence[CascadeView], normalize: Callable[[str], str] = plain) -> list[Graph]:
    """Computed for all the views at once; each graph depends on its own view alone."""
    forest = Forest(views)
    roots, owners, parents = forest.roots, forest.owners, forest.parents
    delays = np.fromiter(chain.from_iterable(v.delays_ms for v in views), np.float64).clip(0)
    posts, ages = np.array([(view.posts, view.age_ms) for view in views], np.float64).T
    children = np.bincount(np.delete(parents, roots), minlength=len(parents))
    kinds = np.frombuffer(b"".join(view.kinds for view in views), np.uint8)
    # Posts of one moment share a rank, so that their order changes nothing.
    later = np.diff(delays, prepend=-1) != 0
    later[roots] = True
    rank = np.maximum.accumulate(np.arange(len(delays)) * later) - roots[owners]
    times = _log_time(delays)
    measures = [
        times,
        _log_time(np.maximum(delays - delays[parents], 0)),
        _log_time(delays / np.maximum(rank, 1)),
        np.log1p(forest.depths) - 1,
        np.log1p(children),
        np.log1p(rank) / 2 - 1.5,
        (np.log(posts) / 2 - 2)[owners],
        _log_time(ages)[owners],
        _log_time(ages / posts)[owners],
        *(kinds == code for code in range(len(KINDS))),
    ]
    features = np.ascontiguousarray(np.array(measures, np.float32).T)
    general = [np.log(posts), np.log(posts) ** 2, _log_time(ages)]
    summaries = np.column_stack([*general, *_summarize(forest, times, children, kinds)])
    own_parents = parents - roots[owners]
    return [
        Graph(
            features[root : root + len(view.parents)],
            own_parents[root : root + len(view.parents)],
            *_crowd(view, normalize),
            summary,
            typography(view.source_text),
        )
        for view, root, summary in zip(views, roots, summaries.astype(np.float32), strict=True)
    ]


def _crowd(
    view: CascadeView, normalize: Callable[[str], str]
) -> tuple[dict[int, str], list[float]]:
    """The replies that have words, and how much each counts. Its reposts add to that."""
    replies = {n: text for n, raw in view.all_replies().items() if (text := normalize(raw))}
    weights = [
        (_NESTED_VOICE if node in view.replies and view.parents[node] else 1)
        * (1 + math.log1p(view.reposts.get(node, 0)))
        for node in replies
    ]
    total = sum(weights) + _SILENT_VOICES
    return replies, [weight / total for weight in weights]


def _summarize(
    forest: Forest, times: Floats, children: NDArray[np.intp], kinds: NDArray[np.uint8]
) -> list[Floats]:
    roots, owners, nodes = forest.roots, forest.owners, forest.sizes

    def total(values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, roots, dtype=np.float64)

    place = np.arange(len(times)) - roots[owners]
    responds = place > 0
    speaks = responds & (kinds != _RETWEET)
    answers_source = responds & (forest.parents == roots[owners])
    responses, last = np.maximum(nodes - 1, 1), (nodes - 1)[:, None]
    deviations = (times - (total(times * responds) / responses)[owners]) * responds
    return [
        times[roots[:, None] + np.ceil(_QUANTILES * last).astype(int)],
        times[roots[:, None] + np.minimum(_EARLY_RANKS, last)],
        np.sqrt(total(deviations**2) / responses),
        total(speaks) / responses,
        total(speaks & (place <= 10)) / np.minimum(responses, 10),
        total(speaks * times) / np.maximum(total(speaks), 1) - total(times) / nodes,
        total(speaks & answers_source) / responses,
        total(answers_source) / responses,
        total(children > 0) / nodes,
        np.maximum.reduceat(children * responds, roots) / nodes,
        np.log1p(total(forest.depths) / nodes),
    ]


def _log_time(milliseconds: Floats) -> Floats:
    """Near 0 at ten minutes, and about 1 for each tenfold from there."""
    result: Floats = np.log10(milliseconds + 1000) - 5.8
    return result


def passes(graphs: Sequence[Graph], device: torch.device) -> Iterator[slice]:
    """Runs of the graphs that are small enough to go through the network together."""
    start = nodes = 0
    for end, graph in enumerate(graphs, 1):
        nodes += len(graph.parents)
        if nodes >= _NODES_PER_PASS[device.type] or end == len(graphs):
            yield slice(start, end)
            start, nodes = end, 0


def batch_graphs(graphs: Sequence[Graph], reply_scores: Floats) -> tuple[GraphBatch, list[str]]:
    """The graphs as one, and the distinct reply texts that its `reply_rows` count."""
    sizes = np.array([len(graph.parents) for graph in graphs])
    roots = np.cumsum(sizes) - sizes
    cascade_of_node = np.repeat(np.arange(len(graphs)), sizes)
    parents = np.concatenate([graph.parents for graph in graphs]) + roots[cascade_of_node]
    children = np.delete(np.arange(len(parents)), roots)
    rows: dict[str, int] = {}
    replies = [
        (
            rows.setdefault(text, len(rows)),
            root + node if node < len(graph.parents) else len(parents),
            cascade,
        )
        for cascade, (graph, root) in enumerate(zip(graphs, roots.tolist(), strict=True))
        for node, text in graph.replies.items()
    ]
    reply_rows, reply_nodes, cascade_of_reply = (
        torch.tensor(replies, dtype=torch.int64).view(-1, 3).T
    )
    batch = GraphBatch(
        features=torch.from_numpy(np.concatenate([graph.features for graph in graphs])),
        edges=torch.from_numpy(np.stack([parents[children], children])),
        cascade_of_node=torch.from_numpy(cascade_of_node),
        roots=torch.from_numpy(roots),
        reply_nodes=reply_nodes,
        reply_rows=reply_rows,
        cascade_of_reply=cascade_of_reply,
        voices=torch.tensor([voice for graph in graphs for voice in graph.voices]),
        summary=torch.from_numpy(np.stack([graph.summary for graph in graphs])),
        typography=torch.tensor([graph.typography for graph in graphs]),
        reply_scores=torch.from_numpy(reply_scores),
    )
    return batch, list(rows)


def mean_tokens(tokens: Sequence[Tensor]) -> Floats:
    lengths = [states.size(0) for states in tokens]
    return mean_by_text(torch.cat(list(tokens)).float(), lengths).cpu().numpy()


def meanings_of(tokens: Sequence[Tensor], claims: Tensor) -> Floats:
    """What the lexicon's probes read: the mean token, beside the reader's vector."""
    return np.hstack([mean_tokens(tokens), claims.cpu().numpy()])


def with_claims(
    scores: Floats, reader: Reader | None, vectors: Tensor, counts: WordCounts
) -> Floats:
    """Sources' scores from a lexicon, then what any reader makes of them."""
    return np.hstack([scores, reader.claims(vectors, counts)]) if reader else scores


def with_stances(vectors: Tensor, reader: Reader | None) -> Tensor:
    """Replies' vectors, then any reader's chance of each stance."""
    return torch.cat([vectors, reader.stances(vectors)], 1) if reader else vectors


def batch_sources(tokens: Sequence[Tensor], frequencies: Floats, lexical: Floats) -> SourceBatch:
    lengths = np.array([states.size(0) for states in tokens])
    real = np.arange(lengths.max()) < lengths[:, None]
    joined = torch.cat(list(tokens)).float()
    # One copy, where pad_sequence would launch one for each text.
    padded = joined.new_zeros(real.size, joined.size(1))
    padded.index_copy_(0, send(np.flatnonzero(real), joined.device), joined)
    return SourceBatch(
        tokens=padded.unflatten(0, real.shape),
        lengths=torch.from_numpy(lengths),
        frequencies=torch.from_numpy(frequencies),
        lexical=torch.from_numpy(lexical),
    )
