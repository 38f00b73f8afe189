"""Do verdicts hold with a cascade's retweets, its replies, or both?

    python -m benchmarks.overlap TWITTER15_16_FOLDER PHEME_FOLDER

Twitter15/16 has a cascade's retweets and PHEME has its reply texts. This trains the default
recipe without the cascades that are in both, then scores each of those three ways.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from rumornet.bundle.manifest import DEFAULT_EPOCHS
from rumornet.cascade.graph import Cascade
from rumornet.corpora import pool, read_corpus
from rumornet.encoders.backends import choose_device, native_precision
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.spec import EncoderSpec
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.training.encodings import Encodings
from rumornet.training.examples import prepare
from rumornet.training.fit import Recipe, fit_model
from rumornet.training.labels import FOUR_CLASSES
from rumorwatch.pipeline.replay import replay


def main():
    twitter, pheme = (read_corpus(Path(folder)) for folder in sys.argv[1:])
    trees, threads = ({c.source.id: c for c in corpus} for corpus in (twitter, pheme))
    shared = sorted(trees.keys() & threads.keys())
    device = choose_device("auto")
    encodings = Encodings(
        Encoder(EncoderSpec(), device, native_precision(device)),
        user_cache_path("rumorwatch") / "encodings",
    )
    rest = [c for c in pool(twitter + pheme) if c.source.id not in shared]
    recipe = Recipe(FOUR_CLASSES, encodings, replay, device, DEFAULT_EPOCHS, seed=0)
    scorer = Scorer(fit_model(prepare(rest, encodings), recipe), encodings, device, AlarmSettings())

    def retweets(key):
        return [post for post in trees[key].posts if post.kind == "retweet"]

    parts = {
        "retweets": lambda key: trees[key].posts[1:],
        "replies": lambda key: threads[key].posts[1:],
        "both": lambda key: retweets(key) + threads[key].posts[1:],
    }
    judged = {
        name: scorer.score([Cascade([threads[key].source, *part(key)]).view() for key in shared])
        for name, part in parts.items()
    }
    print(f"{len(shared)} cascades are in both corpora")
    for name, judgements in judged.items():
        right = [j.verdict == threads[key].label for key, j in zip(shared, judgements, strict=True)]
        print(f"{name}: accuracy {np.mean(right):.3f}")
    for first, second in combinations(judged, 2):
        pairs = list(zip(judged[first], judged[second], strict=True))
        same = np.mean([a.verdict == b.verdict for a, b in pairs])
        shift = np.mean(
            [
                a.probabilities["non-rumor"] - b.probabilities["non-rumor"]
                for a, b in pairs
                if a.probabilities
            ]
        )
        print(f"{first} and {second}: same verdict {same:.3f}, mean rumor shift {shift:+.3f}")


if __name__ == "__main__":
    main()
