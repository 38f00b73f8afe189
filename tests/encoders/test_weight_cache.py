"""The cache of rounded weights and settings can only save time."""

import json
import shutil

import pytest
import torch
import transformers

from rumornet.encoders import weight_cache
from rumornet.encoders.backends import load_transformer
from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
from rumornet.encoders.transformer import PROBES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(weight_cache, "user_cache_path", lambda _: tmp_path)
    return tmp_path / "weights"


def value_for(cause, computed):
    return weight_cache.cached([cause], lambda: {"w": torch.full([1000], computed)})["w"][0]


def test_each_cause_is_computed_once(folder):
    assert [value_for(b"a", 1), value_for(b"b", 2), value_for(b"a", 3)] == [1, 2, 1]


def test_a_cut_file_is_replaced(folder):
    value_for(b"a", 1)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:-10])
    assert [value_for(b"a", 2), value_for(b"a", 3)] == [2, 2]


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file in the folder's place")
    assert [value_for(b"a", 1), value_for(b"a", 2)] == [1, 2]


def test_the_cache_keeps_to_its_size(folder, monkeypatch):
    monkeypatch.setattr(weight_cache, "_MOST_BYTES", 20_000)
    for number in range(5):
        value_for(b"%d" % number, number)
    assert len(list(folder.iterdir())) == 2


def test_an_encoder_is_the_same_from_the_cache_and_not_once_it_is_tuned(folder):
    def means(tuned):
        loaded = load_transformer(DEFAULT_SENTENCE_ENCODER, torch.device("cpu"), "auto", tuned)
        return loaded.means(PROBES, 64)

    name = "encoder.layer.5.output.LayerNorm.bias"
    first, again = means({name: torch.zeros(384)}), means({name: torch.zeros(384)})
    assert torch.equal(first, again)
    assert torch.allclose(means({name: torch.ones(384)}), first + 1, atol=1e-4)


@pytest.mark.parametrize("precision", ["auto", "float32"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_warm_start_reads_texts_as_transformers_does_without_its_readers(
    folder, tiny, tmp_path, monkeypatch, side, precision
):
    def tokens(encoder):
        loaded = load_transformer(str(encoder), torch.device("cpu"), precision)
        loaded.means(PROBES, 128)
        return [loaded._tokenize(PROBES, most) for most in (6, 128)]

    tokens(tiny)  # its entries must not serve the copy
    copy = shutil.copytree(tiny, tmp_path / "copy")
    settings = copy / "tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"truncation_side": side}))
    stock = transformers.AutoTokenizer.from_pretrained(copy)
    expected = [stock([*PROBES], truncation=True, max_length=n)["input_ids"] for n in (6, 128)]
    assert tokens(copy) == expected
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", None)
    if precision == "auto":  # the others run transformers' own model, which needs it
        monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", None)
    assert tokens(copy) == expected
