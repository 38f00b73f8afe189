"""Labelled cascades, made ready for the network at several stages of their growth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.corpora.labelled import LabelledCascade, plain_reposts
from rumornet.network.features import Graph, graphs_of
from rumornet.progress import progress
from rumornet.text.plain import plain
from rumornet.training.encodings import Encodings

_PREFIX_POSTS = (5, 10, 25, 60, 150, 400)
_STARS = ((30, 100, 600), (100, 1000, 5000, 30_000, 120_000, 900_000))  # reposts, and ms between
_STAR_SHARE = 0.25


@dataclass(frozen=True)
class Example:
    cascade: LabelledCascade
    text: str
    stages: list[Graph]
    """The cascade's prefixes, then the whole of it."""
    flat_stages: list[Graph]
    """The same as Twitter's API gives it: every retweet hangs from the original."""


def prepare(cascades: Sequence[LabelledCascade], encodings: Encodings) -> list[Example]:
    """Also encodes every text, in the large batches that the encoder is quickest on."""
    examples = []
    for cascade in progress(cascades, "Building graphs"):
        stages = _stages(cascade.posts)
        text = plain(cascade.source.text)
        examples.append(Example(cascade, text, stages, _flat_stages(cascade) or stages))
    texts = [example.text for example in examples]
    for encode in (encodings.sources, encodings.sentences, encodings.claims):
        encode(texts)
    encodings.replies([t for e in examples for graph in e.stages for t in graph.replies.values()])
    return examples


def with_borrowed_spreads(examples: Sequence[Example], seed: int) -> list[Example]:
    """A post that came alone takes a spread at random, without its texts.

    So neither the lack of a spread, nor any that it is given, says anything of its label.
    """
    random = np.random.default_rng(seed)
    real = [(e.stages, e.flat_stages) for e in examples if e.cascade.real_spread]
    source = Post("source", 0)
    stars = [_stages([source, *plain_reposts(source, *star)]) for star in product(*_STARS)]
    result = []
    for example in examples:
        if not example.cascade.real_spread:
            if real and random.random() > _STAR_SHARE:
                stages, flat = real[random.integers(len(real))]
            else:
                stages = flat = stars[random.integers(len(stars))]
            own = example.stages[0]
            example = replace(example, stages=_lent(stages, own), flat_stages=_lent(flat, own))
        result.append(example)
    return result


def _lent(stages: list[Graph], own: Graph) -> list[Graph]:
    return [replace(graph, replies={}, voices=[], typography=own.typography) for graph in stages]


def _flat_stages(cascade: LabelledCascade) -> list[Graph] | None:
    """None where no retweet hangs from another post than the source."""
    posts = cascade.flattened()
    return None if posts == cascade.posts else _stages(posts)


def _stages(posts: Sequence[Post]) -> list[Graph]:
    cascade = Cascade()
    views = []
    for seen, post in enumerate(posts, 1):
        cascade.add(post)
        if (seen in _PREFIX_POSTS or seen == len(posts)) and (view := cascade.view()):
            views.append(view)
    return graphs_of(views)
