"""The scorer alone, beside transformers. On a GPU this is the whole check: it downloads nothing.

    python -m benchmarks.scoring [--device cuda]

It uses made-up cascades, and random weights in the shapes of the encoders. It exits 1 if the
fast path disagrees with float32, or with itself in another batch.
"""

import argparse
import string
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch
import transformers

from benchmarks import rig
from benchmarks.peers.stock_scorer import stock_encoder
from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.bundle.weights import load_model, save_model
from rumornet.encoders.backends import choose_device
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.text.words import words
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.settings import Rules

_BERT_FLOPS_PER_TOKEN = 170e6


def views_of(model, cascades):
    pipeline = LocalPipeline(Rules(), read_manifest(model).forecast, lambda: 0)
    pipeline.add(post for posts in cascades for post in posts)
    pipeline.close()
    return [request.view for request in pipeline.requests]


def cold_seconds(scorer, views):
    scorer.forget_texts()
    started = time.perf_counter()
    scorer.score(views)
    return time.perf_counter() - started


def compare(folder, cascades, device_name):
    """How many looks the cascades have, our seconds and the fastest peer's, each's best of two."""
    views, device, model = (
        views_of(folder, cascades),
        choose_device(device_name),
        load_model(folder),
    )
    scorers = [Scorer.load(folder, device_name, AlarmSettings())]
    for compiled in (False, True) if device.type == "cuda" else (False,):
        encoder = stock_encoder(model.manifest.encoder, model.reader, device, compiled)
        scorers.append(Scorer(model, encoder, device, AlarmSettings()))
    for scorer in scorers:  # a GPU must meet every shape once
        cold_seconds(scorer, views if device.type == "cuda" else views[:60])
    rounds = [[cold_seconds(scorer, views) for scorer in scorers] for _ in range(2)]
    own, *others = np.min(rounds, axis=0).tolist()
    return len(views), own, min(others)


def random_model(folder, cascades):
    known = {word for posts in cascades for post in posts for word in words(post.text)}
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(known | set(string.punctuation)),
    ]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    small = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    torch.manual_seed(0)
    names = {"name": str(folder / "large"), "sentences": str(folder / "small")}
    for name, shape in zip(names.values(), ({}, small), strict=True):
        transformers.BertModel(transformers.BertConfig(**shape)).save_pretrained(name)
        tokenizer.save_pretrained(name)
    model = load_model(DEFAULT_MODEL)
    spec = msgspec.structs.replace(model.manifest.encoder, **names)
    manifest = msgspec.structs.replace(model.manifest, encoder=spec)
    reader = replace(model.reader, encoder=spec.sentences, layers={})
    save_model(replace(model, manifest=manifest, reader=reader), folder / "model")
    return folder / "model"


def rumor_probabilities(judgements):
    return np.array([1 - j.probabilities["non-rumor"] for j in judgements if j.probabilities])


def matrix_rate(device):
    matrix = torch.randn(8192, 8192, device=device, dtype=torch.bfloat16)
    for _ in range(2):
        torch.cuda.synchronize()
        started = time.perf_counter()
        sum((matrix @ matrix)[0, 0] for _ in range(20)).item()
    return 20 * 2 * 8192**3 / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    name = parser.parse_args().device
    on_gpu = choose_device(name).type == "cuda"
    cascades = rig.up_to((c for c in rig.firehose() if len(c) >= 5), 100_000 if on_gpu else 1500)
    with tempfile.TemporaryDirectory() as temporary:
        model = random_model(Path(temporary), cascades)
        fast, plain = (Scorer.load(model, name, AlarmSettings(), p) for p in ("auto", "float32"))
        views = views_of(model, cascades)[:200]
        together, exact = (rumor_probabilities(scorer.score(views)) for scorer in (fast, plain))
        for _ in range(2):
            seconds = [cold_seconds(fast, [view]) for view in views]
        alone = rumor_probabilities(fast.forget_texts() or fast.score([view])[0] for view in views)
        gaps = abs(together - exact).max(), abs(together - alone).max()
        print(f"{fast.encoder.backend}: {gaps[0]:.4f} from float32, {gaps[1]:.4f} between batches")
        print(f"one checkpoint with new texts: median {1000 * np.median(seconds):.1f} ms")
        if on_gpu:
            texts = [posts[0].text for posts in cascades] * 4
            for _ in range(2):
                started = time.perf_counter()
                states = fast.encoder.sources(texts)
                torch.cuda.synchronize()
            rate = sum(map(len, states)) * _BERT_FLOPS_PER_TOKEN / (time.perf_counter() - started)
            print(f"the encoder runs at {rate / matrix_rate(fast.device):.0%} of the matrix rate")
        looks, own, other = compare(model, cascades, name)
    print(f"{looks / own:,.0f} looks/s, transformers {looks / other:,.0f}: {other / own:.2f}x")
    sys.exit(bool(gaps[0] > 0.05 or gaps[1] > 0.01))


if __name__ == "__main__":
    main()
