"""The parts of the 8-bit encoder. test_scorer.py holds the whole of it to float32."""

import os
import subprocess
import sys

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from rumornet.encoders.int8_bert import _even_batches
from rumornet.encoders.int8_kernels import ZERO
from rumornet.encoders.int8_products import _PRODUCT, _session, round_weights


def test_the_largest_inputs_do_not_saturate_a_sum():
    torch.manual_seed(0)
    weights, _ = round_weights(
        torch.cat([torch.randn(30, 96), torch.ones(1, 96), -torch.ones(1, 96)])
    )
    weights = weights.T.contiguous().numpy()
    values = np.array([[255] * 96, [1] * 96, [255, 1] * 48], np.uint8)
    (sums,) = _session(_PRODUCT, weights=weights).run(None, {"values": values})
    assert np.array_equal(sums, (values.astype(int) - ZERO) @ weights.astype(int))


@given(st.lists(st.integers(2, 128), max_size=60), st.integers(1, 8))
def test_every_text_is_in_one_batch(lengths, threads):
    placed = [index for batch in _even_batches(lengths, threads) for index in batch]
    assert sorted(placed) == list(range(len(lengths)))


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    """With it on, a device id and a queue of events appear in the cache folder."""
    code = "from rumornet.encoders.int8_products import Attention; Attention(2)"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.check_call([sys.executable, "-c", code], env={"PATH": os.defpath, **home})
    assert not [path for path in tmp_path.rglob("*") if "Microsoft" in path.parts]
