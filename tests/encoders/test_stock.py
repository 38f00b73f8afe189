"""Encoders other than BERT, some of which have their own names for width and depth."""

import shutil

import pytest
import torch
import transformers

from rumornet.encoders.backends import load_transformer
from rumornet.encoders.transformer import PROBES


@pytest.mark.parametrize("kind", ["distilbert", "roberta", "electra"])
def test_another_architecture_gives_what_transformers_gives(tiny, tmp_path, kind):
    folder = shutil.copytree(tiny, tmp_path / kind)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    shape = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **shape
    )
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    loaded = load_transformer(str(folder), torch.device("cpu"), "float32")
    assert loaded.width == 24
    for text, found in zip(PROBES, loaded.states(PROBES, 128), strict=True):
        ids = tokenizer(text, truncation=True, max_length=128, return_tensors="pt")["input_ids"]
        assert torch.allclose(found, model(ids).last_hidden_state[0], atol=1e-4)
