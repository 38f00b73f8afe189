"""Tuning a small encoder to say what a post does and how a reply stands, in one pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from rumornet.encoders.files import locate
from rumornet.encoders.reader import Reader
from rumornet.progress import progress
from rumornet.text.lexicon import Floats, WordCounts, inverse_frequencies
from rumornet.text.stances import ROLES, STANCES
from rumornet.training.batches import BATCH, batches_of
from rumornet.training.lessons import Lesson

_ANSWERS = (*ROLES, *STANCES)
_FROZEN_LAYERS = 2
_MAX_TOKENS = 72
_LEARNING_RATE = 1.2e-4
_HEAD_LEARNING_RATE = 1.5e-3
_WARM_UP_SHARE = 0.06
_SMOOTHING = 0.03
_DROPPED_TOKENS = 0.06
_WORD_STRENGTH = 4.0


def tune_reader(lessons: Sequence[Lesson], encoder: str, device: torch.device, seed: int) -> Reader:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    folder = locate(encoder).folder
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder).to(device).eval()  # no dropout
    model.requires_grad_(False).encoder.layer[_FROZEN_LAYERS:].requires_grad_()
    tuned = {name: value for name, value in model.named_parameters() if value.requires_grad}
    heads = nn.Linear(model.config.hidden_size, len(_ANSWERS)).to(device)
    texts = [lesson.text for lesson in lessons]
    tokens = tokenizer(texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
    answers = torch.tensor([_ANSWERS.index(lesson.answer) for lesson in lessons], device=device)
    batches = _batches(lessons, list(map(len, tokens)), random)
    groups = [
        {"params": list(tuned.values()), "lr": _LEARNING_RATE},
        {"params": list(heads.parameters()), "lr": _HEAD_LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimizer, round(_WARM_UP_SHARE * len(batches)), len(batches)
    )
    for batch in progress(batches, "Tuning the reader"):
        rows = [_thinned(tokens[row], random) for row in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=tokenizer.pad_token_id).to(device)
        mask = ids != tokenizer.pad_token_id
        states = model(input_ids=ids, attention_mask=mask).last_hidden_state
        means = (states * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)
        optimizer.zero_grad()
        _loss(heads(means), answers[batch]).backward()
        nn.utils.clip_grad_norm_([*tuned.values(), *heads.parameters()], 1.0)
        optimizer.step()
        schedule.step()
    layers = {name: value.detach() for name, value in tuned.items()}
    joined = torch.vstack([heads.weight.T, heads.bias]).detach()
    return Reader(encoder, layers, joined, *fit_words(lessons))


def fit_words(lessons: Sequence[Lesson]) -> tuple[Floats, Floats]:
    """The idf and the weights of a TF-IDF classifier of claims."""
    lessons = [lesson for lesson in lessons if lesson.answer in ROLES]
    counts = WordCounts.of([lesson.text for lesson in lessons])
    idf = inverse_frequencies([counts.phrases, counts.letters])
    features = counts.tf_idf(idf)
    used = np.flatnonzero(features.getnnz(0) > 1)
    classifier = LogisticRegression(alpha=1 / _WORD_STRENGTH, solver="newton-cg")
    is_claim = [lesson.answer == "claim" for lesson in lessons]
    classifier.fit(features[:, used], is_claim, [lesson.showings for lesson in lessons])
    weights = np.zeros(features.shape[1] + 1)
    weights[used], weights[-1] = classifier.coef_[0], classifier.intercept_[0]
    return idf, weights


def _batches(
    lessons: Sequence[Lesson], lengths: list[int], random: np.random.Generator
) -> list[list[int]]:
    """A text's showings are spread evenly over the run."""
    shown = []
    for row, lesson in enumerate(lessons):
        times = int(lesson.showings + random.random())
        shown += [((turn + random.random()) / times, row) for turn in range(times)]
    return batches_of([row for _, row in sorted(shown)], lengths, random)


def _thinned(tokens: list[int], random: np.random.Generator) -> Tensor:
    """A long text loses a few tokens at each showing, so that no one word can carry it."""
    kept = (random.random(len(tokens)) > _DROPPED_TOKENS) | (len(tokens) < 20)
    kept[[0, -1]] = True
    return torch.from_numpy(np.array(tokens)[kept])


def _loss(logits: Tensor, answers: Tensor) -> Tensor:
    """Each text teaches only the head that it has an answer for."""
    total, start = logits.new_zeros(()), 0
    for head in logits.split([len(ROLES), len(STANCES)], 1):
        own = (answers >= start) & (answers < start + head.size(1))
        total += cross_entropy(
            head[own], answers[own] - start, reduction="sum", label_smoothing=_SMOOTHING
        )
        start += head.size(1)
    return total / BATCH
