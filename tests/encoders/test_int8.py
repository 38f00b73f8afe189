"""The parts of the 8-bit encoder. test_scorer.py holds the whole of it to float32."""

import os
import runpy
import subprocess
import sys
import tempfile
from unittest.mock import Mock

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from rumornet.encoders import int8_kernels
from rumornet.encoders.int8_bert import _even_batches
from rumornet.encoders.int8_kernels import ZERO
from rumornet.encoders.int8_products import _PRODUCT, _session
from rumornet.encoders.int8_weights import round_weights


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


def test_the_kernels_run_where_no_folder_is_writable(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", Mock(side_effect=OSError("read-only")))
    states, ones = np.array([[1, 3]], np.float32), np.ones(2, np.float32)
    runpy.run_path(int8_kernels.__file__)["normalize"](ones, 0 * ones, np.float32(0), states)
    assert tempfile.TemporaryFile.called  # which is how numba tries a folder
    assert np.allclose(states, [[-1, 1]])
