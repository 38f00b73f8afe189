"""What the benchmarks of matching share: texts with the vectors that the scorer would make."""

import argparse
import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from benchmarks.cached_scorer import cached_encodings, cached_scorer
from benchmarks.new_stories import fold_models
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.bundle.weights import load_model
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import kept_text
from rumornet.corpora import pool, read_corpus
from rumornet.corpora.posts import ORDINARY_SETS, read_set
from rumornet.matching.claim_index import ClaimIndex
from rumornet.text.plain import plain

ORDINARY_MIX = ("topical_chatter", "x_topic", "news", "sport")
CLAIM_SHARE = 0.1
LONGEST_LIST = 200_000
# Their tuning parts are large, and are seldom near a claim, so they are not worth encoding.
EASY_SETS = ("chatter", "sport")


class Item(NamedTuple):
    text: str
    story: str = ""
    label: str = ""
    id: str = ""


@cache
def bundled():
    model = load_model(DEFAULT_MODEL)
    return model, cached_encodings(model.manifest.encoder, model.reader)


def vectors_of(texts):
    return bundled()[1].sentences([plain(kept_text(text)) for text in texts]).numpy()


def with_vectors(items):
    texts = [item.text for item in items]
    return texts, vectors_of(texts)


def posts_in(folder, name, test):
    """The test part of a set, or the rest of it, in time order where it has times."""
    parts = ["test"] if test else ["fitting"] if name in EASY_SETS else ["tuning", "fitting"]
    rows = [row for part in parts for row in read_set(folder, name, part)]
    rows.sort(key=lambda row: row.created_at)
    return [Item(row.text, row.group, row.label, row.id) for row in rows]


def ordinary_posts(folder, test):
    """Each has its set's name for a label."""
    return [
        post._replace(label=name) for name in ORDINARY_SETS for post in posts_in(folder, name, test)
    ]


def sources_in(corpus):
    """In time order."""
    cascades = sorted(pool(read_corpus(corpus)), key=lambda cascade: cascade.source.created_ms)
    return [Item(c.source.text, c.story, c.label, c.source.id) for c in cascades]


def share(flags):
    return f"{np.mean(flags):.2%} of {len(flags):,}" if len(flags) else "none"


def story_half(items, test):
    return [item for item in items if crc32(item.story.encode()) % 2 == test]


def first_of_each_rumor(sources):
    """Twitter15/16's non-rumors are grouped by publisher, so they make no claim."""
    firsts = {post.story: post for post in reversed(sources) if post.label != "non-rumor"}
    return list(firsts.values()), [post for post in sources if firsts.get(post.story) is not post]


def snopes_claims(folder):
    return [Item(row.text, row.id) for row in read_set(folder, "snopes_claims")]


def index_of(claims, weights=None):
    """Each claim's key is its story."""
    index = ClaimIndex(weights)
    index.add([claim.story for claim in claims], *with_vectors(claims))
    return index


def spliced_claims(folder, count, seed, chunk=2000):
    """Chunks of keys, texts and vectors that stand in for a list longer than any at hand.

    Each joins halves of two Snopes claims that no post makes, and its vector is the sum of theirs.
    """
    posted = {key for row in read_set(folder, "snopes_posts") for key in row.claims}
    spare = [claim.text.split() for claim in snopes_claims(folder) if claim.story not in posted]
    heads = [" ".join(words[: len(words) // 2]) for words in spare[::3]]
    tails = [" ".join(words[len(words) // 2 :]) for words in spare[1::3]]
    head_vectors, tail_vectors = vectors_of(heads), vectors_of(tails)
    random = np.random.default_rng(seed)
    for start in range(0, count, chunk):
        size = min(chunk, count - start)
        first, last = random.integers(len(heads), size=size), random.integers(len(tails), size=size)
        keys = [f"spliced-{start + number}" for number in range(size)]
        texts = [f"{heads[head]} {tails[tail]}" for head, tail in zip(first, last, strict=True)]
        yield keys, texts, head_vectors[first] + tail_vectors[last]


def stream_shares(posts):
    """Each post's share of a stream: a tenth Snopes' posts, and `ORDINARY_MIX` in equal parts."""
    counts = Counter(post.label for post in posts)
    parts = {"": CLAIM_SHARE} | dict.fromkeys(ORDINARY_MIX, (1 - CLAIM_SHARE) / len(ORDINARY_MIX))
    return np.array([parts.get(post.label, 0) / counts[post.label] for post in posts])


def corpus_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    for name in ("twitter", "pheme", "posts"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--keep", type=Path, help="the fold models of benchmarks.new_stories")
    return parser


def new_story_probabilities(arguments):
    """By source id, what a model that never saw its story says of each whole thread."""
    kept = arguments.keep / "probabilities.json"
    if not kept.exists():
        said, sources = {}, [arguments.twitter, arguments.pheme, arguments.posts]
        for model, test in fold_models(sources, arguments.keep, *bundled()):
            said |= probabilities_of(model, test)
        kept.write_text(json.dumps(said))
    return json.loads(kept.read_text())


def probabilities_of(model, cascades):
    """Without those that it abstains on."""
    views = [Cascade(cascade.posts).view() for cascade in cascades]
    pairs = zip(cascades, cached_scorer(model, bundled()[1]).score(views), strict=True)
    return {c.source.id: judged.probabilities for c, judged in pairs if judged.probabilities}
