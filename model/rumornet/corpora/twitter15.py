"""Twitter15 and Twitter16 (Ma, Gao and Wong, ACL 2017), which share a layout."""

import re
from pathlib import Path

import networkx as nx

from rumornet.cascade.post import Post, kept_text
from rumornet.corpora.labelled import LabelledCascade
from rumornet.progress import progress

NAME = "Twitter15/16"

_NODE = re.compile(r"\['([^']*)', '([^']*)', '([^']*)'\]")
_ROOT = ("ROOT", "ROOT")
_SNOWFLAKE_EPOCH_MS = 1288834974657


def find(folder: Path) -> list[Path]:
    labels = [*folder.glob("label.txt"), *sorted(folder.glob("*/label.txt"))]
    return [path.parent for path in labels]


def read(folder: Path) -> list[LabelledCascade]:
    texts = dict(_rows(folder / "source_tweets.txt", "\t", 1))
    stories = {
        row[2]: row[1] for path in folder.glob("*_label_All.txt") for row in _rows(path, "\t")
    }
    cascades = []
    for label, tweet_id in progress(_rows(folder / "label.txt", ":"), f"Reading {folder.name}"):
        # The corpus has only delays. A tweet's id holds its time, which anchors them.
        created_ms = (int(tweet_id) >> 22) + _SNOWFLAKE_EPOCH_MS
        source = Post(tweet_id, created_ms, text=kept_text(texts[tweet_id]))
        responses = _read_tree(folder / "tree" / f"{tweet_id}.txt", source)
        story = stories.get(tweet_id)
        cascades.append(LabelledCascade.of(source, responses, label, NAME, story))
    return cascades


def _rows(path: Path, separator: str, splits: int = -1) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    return [line.strip().split(separator, splits) for line in lines if line.strip()]


def _read_tree(path: Path, source: Post) -> list[Post]:
    """The files have cycles and nodes with several parents: keep the shortest way to each node."""
    found = _NODE.findall(path.read_text(encoding="utf-8-sig"))
    minutes = {(user, tweet): float(delay) for user, tweet, delay in found}
    nodes = [(user, tweet) for user, tweet, _ in found]
    graph = nx.DiGraph(zip(nodes[::2], nodes[1::2], strict=True))
    if _ROOT not in graph:
        raise ValueError(f"{path} has no ROOT line")
    top = next(graph.successors(_ROOT))
    parents = {child: parent for parent, child in nx.bfs_edges(graph, top)}
    ids = {node: "-".join(node) for node in minutes} | {top: source.id}
    return [
        Post(
            id=ids[node],
            created_ms=source.created_ms + round(delay * 60_000),
            kind="retweet" if node[1] == source.id else "reply",
            parent_id=ids[parents.get(node, top)],
        )
        for node, delay in minutes.items()
        if node not in (_ROOT, top)
    ]
