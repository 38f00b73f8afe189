"""The GPU path. Its logic runs on a CPU, and the whole of it wherever there is a GPU."""

import random

import pytest
import torch

from rumornet.encoders.backends import checked, load_transformer
from rumornet.encoders.device import choose_device, native_dtype
from rumornet.encoders.files import locate
from rumornet.encoders.packed_bert import PackedBert
from rumornet.encoders.stock import load_weights
from rumornet.errors import ModelError
from tests.encoders.tiny import WORDS

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def texts_of(lengths):
    draw = random.Random(0)
    return [" ".join(draw.choices(WORDS, k=length)) for length in lengths]


def packed_on_cpu(tiny, spoil=lambda model: None):
    model = load_weights(locate(str(tiny)), None, torch.float32).requires_grad_(False)
    spoil(model)
    return PackedBert(locate(str(tiny)), model, CPU)


def assert_same(fast, plain, texts, tolerance):
    for read in (lambda t: t.states(texts, 128), lambda t: t.means(texts, 64, 2)):
        torch.testing.assert_close(read(fast), read(plain), atol=tolerance, rtol=0)


@pytest.fixture(scope="module")
def plain(tiny):
    return load_transformer(str(tiny), CPU, "float32")


@pytest.mark.parametrize("lengths", [[], [0, 1, 7, 7, 30, 61, 200], [*range(140)] * 4])
def test_packed_texts_come_out_as_from_transformers(tiny, plain, lengths):
    assert_same(packed_on_cpu(tiny), plain, texts_of(lengths), 1e-4)


def test_tokens_are_those_that_transformers_gives(plain):
    texts = [*texts_of([0, 5, 200]), "Ferry [SEP] naïve 虚构"]
    for most in (128, 4):
        found = plain._tokenize(texts, most)
        assert found == plain._tokenize.stock(texts, truncation=True, max_length=most)["input_ids"]


def test_a_fast_path_that_agrees_is_used(tiny, plain, caplog):
    assert checked(lambda: packed_on_cpu(tiny), plain).backend == "packed, float32"
    assert not caplog.messages


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: model.encoder.layer[1].output.dense.weight.neg_(), "% away from"),
        (lambda model: model.embeddings.position_embeddings.weight[90].fill_(torch.inf), "nan%"),
        (lambda model: model.encoder.layer[0].double(), "RuntimeError: "),
    ],
)
def test_one_that_disagrees_or_fails_gives_way_with_a_line(tiny, plain, caplog, spoil, cause):
    assert checked(lambda: packed_on_cpu(tiny, spoil), plain) is plain
    (line,) = caplog.messages
    assert cause in line and line.endswith("Using transformers, float32")


def test_auto_passes_over_a_card_that_torch_has_no_kernels_for(monkeypatch, caplog):
    def refuse(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand much more")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", refuse)
    assert choose_device("auto") == CPU
    assert caplog.messages[0].endswith("no kernel image is available")
    with pytest.raises(ModelError, match=r"cannot run on this GPU: .* no kernel image"):
        choose_device("cuda")


def test_a_card_without_bfloat16_gets_float16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert native_dtype(CUDA) == torch.float16


@needs_gpu
def test_on_a_gpu_every_size_is_a_replay_that_nothing_waits_for(tiny, monkeypatch):
    fast = load_transformer(str(tiny), CUDA, "auto", lower_layers=2)
    exact = load_transformer(str(tiny), CUDA, "float32")
    assert fast.backend == "packed, float16"
    monkeypatch.delattr(PackedBert, "_forward")
    for count in (1, 3, 7, 15, 30, 40, 60, 90, 120, 180, 250, 380, 500, 1200):
        texts = texts_of([55 + number % 8 for number in range(count)])
        assert_same(fast, exact, texts, 0.05)
    torch.cuda.set_sync_debug_mode("error")
    try:
        fast.means(texts, 64, 2)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_gpu
def test_on_a_gpu_a_recording_that_fails_leaves_transformers_working(tiny, plain, monkeypatch):
    forward = PackedBert._forward
    monkeypatch.setattr(PackedBert, "_forward", lambda *given: forward(*given).cpu())
    fallback, texts = load_transformer(str(tiny), CUDA, "auto"), texts_of([3, 50])
    assert fallback.backend == "transformers, float32"
    found = fallback.means(texts, 64).cpu()
    torch.testing.assert_close(found, plain.means(texts, 64), atol=1e-3, rtol=0)
