"""How many of a story's later cascades one fact-check catches, and how often a match is right.

    python -m benchmarks.fact_checks TWITTER15_16_FOLDER [--tune]

Cascades replay through the pipeline in time order. Each rumor story's first cascade gets a check
with its true label. Matching uses no trained part of the model, so no story has been seen.
Stories are halved by a hash of their name: --tune lists thresholds on one half, and the figures
come from the other. Non-rumors are grouped by publisher, not by claim, so they get no check.
"""

import sys
from pathlib import Path
from zlib import crc32

import numpy as np
import torch

from rumornet.corpora import pool, read_corpus
from rumornet.encoders.encoder import SentenceEncoder
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
from rumornet.matching import matcher
from rumornet.text.plain import plain
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Rules, Scoring
from rumorwatch.stories.fact_check import FactCheck


def replay(cascades, checked, judge):
    """Each cascade's last request, which has the claims that it may match."""
    pipeline = LocalPipeline(Rules(), judge.scorer.manifest.forecast, lambda: 0)
    for number, cascade in enumerate(cascades):
        pipeline.add(cascade.posts[:10])
        if (key := cascade.source.id) in checked:
            pipeline.check([FactCheck(key, (number, 0, 0), cascade.label, key)])
    pipeline.close()
    return {r.look.cascade_id: r for r in pipeline.requests if r.look.trigger == "final"}


def report(name, cascades, firsts, matches):
    """`matches` is the checked cascade that each matched one inherits its label from."""
    later = [c for c in cascades if c.story in firsts and c is not firsts[c.story]]
    matched = [(c, matches[c.source.id]) for c in cascades if c.source.id in matches]
    recall = sum(c.story == check.story for c, check in matched) / len(later)
    right = [c.label == check.label for c, check in matched]
    precision = f"precision {np.mean(right):.3f} of {len(right)}"
    print(f"{name}: recall {recall:.3f} of {len(later)}, {precision}")


def main():
    tuning = "--tune" in sys.argv
    cascades = sorted(pool(read_corpus(Path(sys.argv[1]))), key=lambda c: c.source.created_ms)
    firsts = {c.story: c for c in reversed(cascades) if c.label != "non-rumor"}
    checked = {cascade.source.id: cascade for cascade in firsts.values()}
    half = [
        c
        for c in cascades
        if (crc32(c.story.encode()) % 2 == 0) == tuning and c.source.id not in checked
    ]
    judge, cpu = Judge.load(Scoring(device="cpu")), torch.device("cpu")
    finals = replay(cascades, checked, judge)
    requests = [finals[cascade.source.id] for cascade in half]
    if tuning:
        claims = matcher.ClaimMatcher(cpu, "auto")
        for matcher.WORDING_WEIGHT in (0.0, 0.4, 0.8):
            best = {
                r.look.cascade_id: max(
                    zip(
                        claims.likeness([(r.view.source_text, c.text) for c in r.claims]),
                        [c.finding.key for c in r.claims],
                        strict=True,
                    )
                )
                for r in requests
                if r.claims
            }
            for least in np.arange(0.45, 0.72, 0.025) * (1 + matcher.WORDING_WEIGHT * 0.6):
                matches = {
                    key: checked[check] for key, (alike, check) in best.items() if alike >= least
                }
                report(f"wording {matcher.WORDING_WEIGHT}, from {least:.2f}", half, firsts, matches)
        return
    found = {s.look.cascade_id: s.finding for s in judge(requests) if s.finding}
    report("rumorwatch", half, firsts, {key: checked[f.key] for key, f in found.items()})
    for _, precision in matcher.BANDS:
        band = {key: checked[f.key] for key, f in found.items() if f.confidence == precision}
        report(f"  with confidence {precision}", half, firsts, band)
    encode = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, cpu, "float32")
    own, claims = (
        encode([plain(c.source.text) for c in part]) for part in (half, checked.values())
    )
    cosines, nearest = (own @ claims.T).max(1)
    by_cosine = {
        c.source.id: [*checked.values()][n]
        for c, n, cosine in zip(half, nearest, cosines, strict=True)
        if cosine > 0.6
    }
    report("cosine over 0.6", half, firsts, by_cosine)


if __name__ == "__main__":
    main()
