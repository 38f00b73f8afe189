"""Where the marks of the page's two pictures go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from rumorwatch.pipeline.alert import Alert

MAX_DRAWN_POSTS = 5000
_RADIUS = 380
_ROWS_PER_RING = 9
_GOLDEN = 0.618034


@dataclass(frozen=True)
class Dot:
    post_id: str
    x: float
    y: float
    radius: float


def radial_layout(tree: nx.DiGraph, top: str) -> dict[str, Dot]:
    """Depth is distance from the centre, and each branch has an angle to suit its size.

    Crowded leaves are spread across a band, so that thousands of retweets of one post stay apart.
    """
    order = [top, *(child for _, child in nx.bfs_edges(tree, top))]
    below = dict.fromkeys(order, 0)
    room = dict.fromkeys(order, 1.0)
    for node in reversed(order):
        children = list(tree.successors(node))
        below[node] = sum(below[child] + 1 for child in children)
        room[node] = max(sum(room[child] for child in children), 1.0) + 0.5 * bool(children)
    depths = nx.single_source_shortest_path_length(tree, top)
    outermost = max(depths.values()) + 1
    size = min(max(90 / math.sqrt(len(order)), 1.5), 7)
    crowding = min(room[top] * size / (_RADIUS * _ROWS_PER_RING), 0.75)
    starts, dots = {top: 0.0}, {}
    for number, node in enumerate(order):
        start = starts[node]
        angle = 2 * math.pi * (start + room[node] / 2) / room[top]
        ring = depths[node] - (0 if below[node] else crowding * (number * _GOLDEN % 1))
        distance = _RADIUS * math.sqrt(math.log1p(ring) / math.log(max(outermost, 2)))
        radius = min(size * (1 + math.log1p(below[node]) / 3), 12)
        dots[node] = Dot(node, distance * math.cos(angle), distance * math.sin(angle), radius)
        for child in tree.successors(node):
            starts[child], start = start, start + room[child]
    return dots


def drawn_part(tree: nx.DiGraph, top: str) -> nx.DiGraph:
    """The posts nearest the top, if there are too many for a browser."""
    if len(tree) <= MAX_DRAWN_POSTS:
        return tree
    order = [top, *(child for _, child in nx.bfs_edges(tree, top))]
    return tree.subgraph(order[:MAX_DRAWN_POSTS])


def risk_lines(alerts: Sequence[Alert]) -> dict[str, list[tuple[float, float]]]:
    """The risk and the threshold, as points with x and y from 0 to 1. An abstention has none."""
    lines: dict[str, list[tuple[float, float]]] = {"risk": [], "threshold": []}
    for number, alert in enumerate(alerts):
        if alert.risk is not None:
            lines["risk"].append(((number + 0.5) / len(alerts), alert.risk))
            lines["threshold"].append(((number + 0.5) / len(alerts), alert.threshold))
    return lines
