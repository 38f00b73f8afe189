"""The scorer alone, beside transformers. On a GPU this is the whole check: it downloads nothing.

    python -m benchmarks.scoring [--device cuda]

It uses made-up cascades, and random weights in the shapes of the encoders. It exits 1 if the
fast path is not in use, or disagrees with float32, or with itself in another batch.
"""

import argparse
import gc
import string
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
import torch
import transformers

from benchmarks import rig
from benchmarks.peers.stock_scorer import CUDA_GRAPHS, stock_scorer
from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.bundle.weights import load_model, save_model
from rumornet.encoders.device import choose_device
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.text.words import words
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Rules, Scoring

_PEERS = {"eager": None, "compiled": "default", "compiled, CUDA graphs": CUDA_GRAPHS}
_LOOKS_BY_BATCH = {"cuda": {1024: 8192, 32: 1024, 1: 64}, "cpu": {32: 32, 1: 8}}
_FLAGGED_SHARE = 0.05


def requests_of(model, cascades):
    pipeline = LocalPipeline(Rules(), read_manifest(model).forecast, lambda: 0)
    pipeline.add(post for posts in cascades for post in posts)
    pipeline.close()
    return pipeline.requests


def views_of(model, cascades):
    return [request.view for request in requests_of(model, cascades)]


def rumor_probabilities(judgements):
    return np.array([1 - j.probabilities["non-rumor"] for j in judgements if j.probabilities])


def cold_seconds(owner, work, batches):
    """With none of the texts in `owner`'s caches. Each batch is waited for, as a worker's is."""
    owner.forget_texts()
    started = time.perf_counter()
    for batch in batches:
        work(batch)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    return time.perf_counter() - started


def with_peers(scorer, folder, alarm, modes):
    model = load_model(folder)
    return [scorer, *(stock_scorer(model, scorer.device, alarm, mode) for mode in modes)]


def random_model(folder, cascades):
    known = {word for posts in cascades for post in posts for word in words(post.text)}
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = [*special, *sorted(known | set(string.punctuation))]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    small = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    names = {"name": str(folder / "large"), "sentences": str(folder / "small")}
    for name, shape in zip(names.values(), ({}, small), strict=True):
        transformers.BertModel(transformers.BertConfig(**shape)).save_pretrained(name)
        tokenizer.save_pretrained(name)
    model = load_model(DEFAULT_MODEL)
    spec = msgspec.structs.replace(model.manifest.encoder, **names, pins=())
    manifest = msgspec.structs.replace(model.manifest, encoder=spec)
    reader = replace(model.reader, encoder=spec.sentences)
    save_model(replace(model, manifest=manifest, reader=reader, screen=None), folder / "model")
    return folder / "model"


def encoder_calls(scorer, batches):
    """For each batch, what the scorer asks of its encoders."""
    calls = []
    scorer.forget_texts()
    for batch in batches:
        with mock.patch.object(scorer, "encoder", mock.Mock(wraps=scorer.encoder)) as spy:
            scorer.score(batch)
        calls.append(spy.method_calls)
    return calls


def encode(encoder, calls):
    for method, arguments, _ in calls:
        getattr(encoder, method)(*arguments)


def race(title, looks, runs, turns):
    """Ours is the first run. Each turn's ratio is to the fastest peer of that turn."""
    for run in runs * 3:  # a compiled peer records a shape on meeting it again
        run()
    gc.freeze()  # as a worker does
    seconds = np.array([[run() for run in runs] for _ in range(turns)])
    gc.unfreeze()
    ratios = seconds[:, 1:].min(1) / seconds[:, 0]
    rig.show(*title, *(looks / np.median(seconds, 0)).tolist(), rig.spread(ratios))


def races(judges, requests, size, turns):
    scorers, asked = [judge.scorer for judge in judges], list(batched(requests, size, strict=False))
    views = [[request.view for request in batch] for batch in asked]
    calls = encoder_calls(scorers[0], views)
    parts = {
        "Encoders": [partial(cold_seconds, s, partial(encode, s.encoder), calls) for s in scorers],
        "Scorer": [partial(cold_seconds, s, s.score, views) for s in scorers],
        "With evidence": [partial(cold_seconds, j, j, asked) for j in judges],
    }
    for name, runs in parts.items():
        race((name, size), len(requests), runs, turns)


def agrees(fast, plain, views):
    together, exact = (rumor_probabilities(scorer.score(views)) for scorer in (fast, plain))
    alone = rumor_probabilities(fast.forget_texts() or fast.score([view])[0] for view in views)
    gaps = abs(together - exact).max(), abs(together - alone).max()
    print(f"{fast.encoder.backend}: {gaps[0]:.4f} from float32, {gaps[1]:.4f} between batches")
    return gaps[0] <= 0.05 and gaps[1] <= 0.01 and "transformers" not in fast.encoder.backend


def alarm_for(scorer, views):
    """Random weights flag at random, and each flag costs its evidence. So fix their share."""
    risks = [judgement.risk or 0 for judgement in scorer.score(views)]
    return AlarmSettings(threshold=float(np.quantile(risks, 1 - _FLAGGED_SHARE)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    kind = choose_device(arguments.device).type
    sizes, peers = _LOOKS_BY_BATCH[kind], _PEERS if kind == "cuda" else {"eager": None}
    most = max(sizes.values())
    cascades = rig.up_to((posts for posts in rig.firehose() if len(posts) >= 5), 15 * most)
    print(torch.cuda.get_device_name() if kind == "cuda" else "CPU", "torch", torch.__version__)
    with tempfile.TemporaryDirectory() as temporary:
        folder = random_model(Path(temporary), cascades)
        requests = requests_of(folder, cascades)[:most]
        views = [request.view for request in requests[:200]]
        plain = Scorer.load(folder, kind, AlarmSettings(), "float32")
        alarm, started = alarm_for(plain, views), time.perf_counter()
        fast = Scorer.load(folder, kind, alarm)
        print(f"loaded in {time.perf_counter() - started:.1f} s")
        sound = agrees(fast, plain, views)
        rig.show("Looks a second", "Batch", "ours", *peers, "ratio to the fastest")
        small = fast.manifest.encoder.sentences
        with mock.patch("rumorwatch.scoring.judge.DEFAULT_SENTENCE_ENCODER", small):
            judges = [Judge(s, Scoring()) for s in with_peers(fast, folder, alarm, peers.values())]
            for size, looks in sizes.items():
                races(judges, requests[:looks], size, arguments.turns)
    sys.exit(not sound)


if __name__ == "__main__":
    main()
