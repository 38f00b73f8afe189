"""Labelled cascades, made ready for the network at several stages of their growth."""

from collections.abc import Sequence
from dataclasses import dataclass

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.corpora.labelled import LabelledCascade
from rumornet.network.features import Graph, graphs_of
from rumornet.progress import progress
from rumornet.text.normalizing import normalize
from rumornet.training.encodings import Encodings

_PREFIX_POSTS = (5, 10, 25, 60, 150, 400)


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
        text = normalize(cascade.source.text)
        examples.append(Example(cascade, text, stages, _flat_stages(cascade) or stages))
    encodings.sources([example.text for example in examples])
    encodings.sentences([example.text for example in examples])
    encodings.replies([text for e in examples for text in e.stages[-1].replies.values()])
    return examples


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
