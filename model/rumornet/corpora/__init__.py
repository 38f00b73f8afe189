"""The public corpora, read as they are published and told apart by their layout."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import networkx as nx

from rumornet.corpora import ced, pheme, twitter15, weibo
from rumornet.corpora.labelled import LabelledCascade
from rumornet.errors import CorpusError

_READERS = (twitter15, ced, pheme, weibo)


def is_corpus(folder: Path) -> bool:
    return folder.is_dir() and any(reader.find(folder) for reader in _READERS)


def read_corpus(folder: Path) -> list[LabelledCascade]:
    for reader in _READERS:
        if parts := reader.find(folder):
            try:
                return [cascade for part in parts for cascade in reader.read(part)]
            except KeyError as error:
                raise CorpusError(f"{folder} is damaged: it has no entry for {error}") from error
            except (OSError, ValueError) as error:
                raise CorpusError(f"{folder} is damaged: {error}") from error
    raise CorpusError(
        f"{folder} is not an unpacked corpus: expected the folder of Twitter15 or Twitter16 "
        "(with label.txt), of PHEME or one of its events, of CED (with original-microblog) "
        "or of Weibo (with Weibo.txt)"
    )


def pool(cascades: Sequence[LabelledCascade]) -> list[LabelledCascade]:
    """Keep the first copy of a cascade, and join the stories that its copies belong to."""
    first: dict[str, LabelledCascade] = {}
    stories = nx.Graph()
    for cascade in cascades:
        stories.add_edge(first.setdefault(cascade.source.id, cascade).story, cascade.story)
    joined = {}
    for group in nx.connected_components(stories):
        joined.update(dict.fromkeys(group, min(group)))
    return [replace(cascade, story=joined[cascade.story]) for cascade in first.values()]
