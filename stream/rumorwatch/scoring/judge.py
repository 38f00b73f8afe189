"""Scoring requests in, answers out: the judgement, its evidence and the source's vector."""

import heapq
import logging
from collections import Counter
from collections.abc import Callable, Sequence

import torch

from rumornet.cascade.forest import Forest
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.cascade.view import CascadeView
from rumornet.encoders.encoder import Encoder, SentenceEncoder
from rumornet.encoders.files import locate
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
from rumornet.inference.attribution import Attribution
from rumornet.inference.judgement import Judgement
from rumornet.inference.scorer import Scorer
from rumorwatch.pipeline.evidence import CitedReply, Dispute, Evidence, Span, Spread
from rumorwatch.pipeline.messages import Answer, EncodeRequest, Look, Request, Scored, ScoreRequest
from rumorwatch.scoring.meanings import Meanings
from rumorwatch.settings import Scoring

_CITED = 3
_MIN_AGE_MS = 1000

log = logging.getLogger(__name__)


class Judge:
    def __init__(self, scorer: Scorer, scoring: Scoring) -> None:
        self.scorer = scorer
        sentences: Callable[[list[str]], torch.Tensor] = scorer.encoder.sentences
        if not (shared := _has_default_sentences(scorer)):
            sentences = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, scorer.device, scoring.precision)
        self._meanings = Meanings(sentences, scorer.sources.debunk_chances)
        if shared and scorer.manifest.format_version > 1:  # format 1 reads texts another way
            scorer.sources.on_read = self._meanings.keep

    @classmethod
    def load(cls, scoring: Scoring) -> Judge:
        scorer = Scorer.load(
            scoring.model, scoring.device, scoring.alarm, scoring.precision, scoring.screen
        )
        return cls(scorer, scoring)

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        looks = [request for request in requests if isinstance(request, ScoreRequest)]
        claims = [request for request in requests if isinstance(request, EncodeRequest)]
        return [*(self._judge(looks) if looks else ()), *self._meanings.of_claims(claims)]

    def _judge(self, requests: Sequence[ScoreRequest]) -> list[Scored]:
        """A batch that fails is split. A cascade that fails alone, twice, gets an abstention."""
        for _ in range(2 if len(requests) == 1 else 1):
            try:
                return self._answer(requests)
            except Exception as error:
                cause = type(error).__name__  # its message might quote a post
            torch.cuda.empty_cache()
        if len(requests) > 1:
            half = len(requests) // 2
            return self._judge(requests[:half]) + self._judge(requests[half:])
        self.warm_up()  # if this fails too, the fault is the scorer's, and must end it
        log.warning("The model failed on cascade %r with %s", requests[0].look.cascade_id, cause)
        return [self.give_up(requests[0])]

    def give_up(self, request: ScoreRequest) -> Scored:
        """With the evidence that needs no model, for a flag or a check that stays."""
        evidence = cite(request, None, Forest([request.view]).levels()[0] if request.view else [0])
        return Scored(request.look, self.scorer.abstention("model_error"), evidence=evidence)

    def warm_up(self) -> None:
        """Run every part on texts that no cache holds."""
        text = "The made-up ferry has sunk"
        cascade = Cascade([Post("1", 0, text=text), Post("2", 1, "reply", "1", "Has it?")])
        look = Look("1", 1, "final", None, 2, None, 0, 0)
        self.scorer.sources.berts_part([text])
        self._answer([ScoreRequest(look, cascade.view(), ["2"])])

    def forget_texts(self) -> None:
        self.scorer.forget_texts()
        self._meanings.forget_texts()

    def gpu_bytes(self) -> int:
        return torch.cuda.memory_reserved() if self.scorer.device.type == "cuda" else 0

    def _answer(self, requests: Sequence[ScoreRequest]) -> list[Scored]:
        results = self.scorer.explain([request.view for request in requests], _may_be_flagged)
        views = {index: request.view for index, request in enumerate(requests) if request.view}
        # Every answer has its spread, since a check or a review may flag it later.
        levels = dict(zip(views, Forest([*views.values()]).levels(), strict=True)) if views else {}
        texts = [view.source_text for view in views.values()]
        meanings = dict(zip(views, self._meanings.of_sources(texts), strict=True))
        answers = []
        for index, (request, (judgement, moved)) in enumerate(zip(requests, results, strict=True)):
            if request.look.source_deleted:
                judgement = self.scorer.abstention("source_deleted")
            evidence = cite(request, moved, levels.get(index, [0]))
            answers.append(Scored(request.look, judgement, None, evidence, meanings.get(index)))
        return answers


def _has_default_sentences(scorer: Scorer) -> bool:
    if isinstance(scorer.encoder, Encoder):
        return scorer.encoder.sentence_encoder.transformer.files == locate(DEFAULT_SENTENCE_ENCODER)
    return scorer.manifest.encoder.sentences == DEFAULT_SENTENCE_ENCODER


def cite(request: ScoreRequest, moved: Attribution | None, levels: list[int]) -> Evidence:
    look = request.look
    rate = round(look.posts * 60_000 / max(look.age_ms, _MIN_AGE_MS), 2)
    spread = Spread(len(levels) - 1, max(levels), rate)
    if moved is None or request.view is None:
        return Evidence([], [], spread)
    words = heapq.nlargest(_CITED, moved.words, lambda word: word[2])
    ids = dict(zip(request.view.all_replies(), request.reply_ids, strict=True))
    replies = heapq.nlargest(_CITED, moved.replies.items(), lambda reply: reply[1])
    return Evidence(
        [Span(start, end, round(weight, 3)) for start, end, weight in words if weight > 0],
        [
            CitedReply(ids[node], round(weight, 3), stance=moved.stances.get(node))
            for node, weight in replies
            if weight > 0
        ],
        spread,
        dispute_of(request.view, moved),
    )


def dispute_of(view: CascadeView, moved: Attribution) -> Dispute | None:
    if not moved.stances:
        return None
    counts = Counter(moved.stances.values())
    reposts = sum(n for node, n in view.reposts.items() if moved.stances.get(node) == "deny")
    return Dispute(counts["support"], counts["deny"], counts["query"], counts["comment"], reposts)


def _may_be_flagged(judgement: Judgement) -> bool:
    return judgement.flagged(was_flagged=True)
