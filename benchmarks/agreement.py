"""The fast path beside the float32 model, on the first look and the last of each cascade.

python -m benchmarks.agreement SOURCE [--every N] [--model DIR] [--device cuda]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.scoring import rumor_probabilities, views_of
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.corpora import read_corpus
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    views, labels = [], []
    for cascade in read_corpus(arguments.source)[:: arguments.every]:
        if own := views_of(arguments.model, [cascade.posts]):
            views += [own[0], own[-1]]
            labels += [cascade.label] * 2
    judged = [
        Scorer.load(arguments.model, arguments.device, AlarmSettings(), precision).score(views)
        for precision in ("auto", "float32")
    ]
    fast, plain = (np.array([judgement.verdict for judgement in each]) for each in judged)
    gaps = abs(rumor_probabilities(judged[0]) - rumor_probabilities(judged[1]))
    print(f"{len(views):,} looks: same verdict {np.mean(fast == plain):.4f}")
    print(f"accuracy {np.mean(fast == labels):.4f}, and in float32 {np.mean(plain == labels):.4f}")
    print(f"gap in rumor probability: mean {gaps.mean():.4f}, largest {gaps.max():.4f}")


if __name__ == "__main__":
    main()
