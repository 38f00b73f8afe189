"""The scorer's part of the service: failures, evidence, caches and the fast paths."""

import random

import pytest
import torch
from msgspec.structs import replace

from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.cascade.graph import Cascade
from rumornet.corpora import read_corpus
from rumornet.inference.alarm import AlarmSettings, risk_of
from rumornet.inference.scorer import Scorer
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.pipeline.messages import Look, ScoreRequest
from rumorwatch.scoring.judge import cite

VIEWS = [Cascade(posts).view() for posts in made_up_cascades()]
REQUESTS = [
    ScoreRequest(
        Look(str(n), 1, "final", None, v.posts, None, v.age_ms, 0), v, list(map(str, v.replies))
    )
    for n, v in enumerate(VIEWS)
]


def failing(monkeypatch, judge, fails):
    explain = judge.scorer.explain

    def fallible(views, wanted):
        if error := fails(views):
            raise error
        return explain(views, wanted)

    monkeypatch.setattr(judge.scorer, "explain", fallible)


def verdicts(answers):
    return [(scored.look.cascade_id, scored.judgement.verdict) for scored in answers]


def test_a_batch_that_runs_out_of_memory_is_split(judge, monkeypatch):
    expected = verdicts(judge(REQUESTS))
    failing(monkeypatch, judge, lambda views: len(views) > 2 and torch.OutOfMemoryError())
    assert verdicts(judge(REQUESTS)) == expected


def test_only_the_cascade_that_the_model_fails_on_abstains(judge, monkeypatch):
    failing(monkeypatch, judge, lambda views: VIEWS[3] in views and IndexError())
    reasons = [scored.judgement.reason for scored in judge(REQUESTS)]
    assert reasons == [None, None, None, "model_error", None, None, None]


def test_a_model_that_fails_on_everything_does_not_abstain_on_everything(judge, monkeypatch):
    failing(monkeypatch, judge, lambda views: RuntimeError("the device is gone"))
    with pytest.raises(RuntimeError, match="device is gone"):
        judge(REQUESTS)


def test_forgetting_empties_the_caches(judge, monkeypatch):
    judge(REQUESTS)
    encoded = {"sources": [], "claims": []}
    for name, own in encoded.items():
        real = getattr(encoder := judge.scorer.encoder, name)
        monkeypatch.setattr(encoder, name, lambda t, own=own, real=real: own.extend(t) or real(t))
    judge(REQUESTS)
    assert not any(encoded.values())
    judge.forget_texts()
    unscreened = sum(not scored.judgement.screened for scored in judge(REQUESTS))
    assert (len(encoded["claims"]), len(encoded["sources"])) == (len(REQUESTS), unscreened)


def without_words(view, words):
    text = view.source_text
    for start, end, _ in sorted(words, reverse=True):
        text = text[:start] + text[end:]
    return replace(view, source_text=text)


def without_replies(view, nodes):
    gone = {view.replies[node] for node in nodes}
    return replace(view, replies={n: text for n, text in view.replies.items() if text not in gone})


def check_evidence(scorer, views):
    """Taking out what is cited must lower the score more than taking out as much of the rest."""
    draw, words, replies = random.Random(0), [], []
    for view, (_, moved) in zip(views, scorer.explain(views, lambda _: True), strict=True):
        if moved and len(moved.words) >= 9:
            ranked = sorted(moved.words, key=lambda word: -word[2])
            words.append(
                [without_words(view, part) for part in (ranked[:3], draw.sample(ranked[3:], 3))]
            )
        if moved and len(set(view.replies.values())) >= 5:
            ranked = sorted(moved.replies, key=lambda node: -moved.replies[node])
            half = min(len(ranked) // 2, 3)
            replies.append(
                [
                    without_replies(view, part)
                    for part in (ranked[:half], draw.sample(ranked[half:], half))
                ]
            )
    for pairs in (words, replies):
        judged = [scorer.score(pair) for pair in pairs]
        wins = [
            risk_of(a.probabilities) < risk_of(b.probabilities)
            for a, b in judged
            if a.probabilities and b.probabilities
        ]
        print(f"{sum(wins)} of {len(wins)}")
        assert len(wins) >= 4
        assert sum(wins) / len(wins) > 0.65


def test_cited_evidence_matters_more_than_other_evidence(scorer):
    check_evidence(scorer, VIEWS)


def test_copies_of_a_reply_are_cited_once(scorer):
    cited = []
    for request, (_, moved) in zip(REQUESTS, scorer.explain(VIEWS, lambda _: True), strict=True):
        replies = cite(request, moved, [1]).replies
        cited.append([request.view.replies[int(reply.id)] for reply in replies])
    assert max(map(len, cited)) == 3
    assert all(len(set(texts)) == len(texts) for texts in cited)


def test_cited_evidence_matters_more_on_real_threads(scorer, pheme_event):
    check_evidence(scorer, [Cascade(c.posts).view() for c in read_corpus(pheme_event)[::2]])


def test_the_fast_path_agrees_with_float32_on_real_cascades(scorer, twitter15, pheme_event):
    cascades = read_corpus(twitter15)[::10] + read_corpus(pheme_event)[::4]
    views = [Cascade(c.posts[:size]).view() for size in (5, 25, 9999) for c in cascades]
    labels = [cascade.label for cascade in cascades] * 3
    plain = Scorer.load(DEFAULT_MODEL, "cpu", AlarmSettings(), "float32")
    pairs = list(zip(scorer.score(views), plain.score(views), labels, strict=True))
    assert sum(fast.verdict == slow.verdict for fast, slow, _ in pairs) >= 0.99 * len(views)
    # By the right label's probability: in so few looks, two near ties would decide a count.
    lost = [
        slow.probabilities[label] - fast.probabilities[label]
        for fast, slow, label in pairs
        if slow.probabilities
    ]
    assert sum(lost) <= 0.003 * len(lost)
    assert max(map(abs, lost)) < 0.05
