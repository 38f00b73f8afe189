"""A layer's matrix products, each a tiny ONNX Runtime session that runs on its caller's thread."""

import os
from collections.abc import Sequence

import numpy as np
import onnx

from rumornet.encoders import int8_kernels as kernels
from rumornet.encoders.int8_kernels import Array

# By default it reports to its maker, and it reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_HEADER = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>'
_PRODUCT = f"""product (uint8[tokens, inputs] values) => (int32[tokens, outputs] sums)
    <uint8 zero = {{{kernels.ZERO}}}> {{ sums = MatMulInteger(values, weights, zero) }}"""
_ATTENTION = """attention (float[n, t, w] query, float[n, t, w] key, float[n, t, w] value)
    => (float[n, t, w] mixed)
    {{ mixed = com.microsoft.MultiHeadAttention <num_heads = {heads}> (query, key, value) }}"""

Sums = tuple[Array, Array, Array, Array]
"""Integer sums, and what makes floats of them: the rows' scales, the columns', and the bias."""

# One arena for the hundred sessions. Without any, their aligned buffers leave the heap in holes.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1}),
)


def _session(graph: str, **constants: Array) -> onnxruntime.InferenceSession:
    model = onnx.parser.parse_model(_HEADER + graph)
    for name, values in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.use_env_allocators", "1")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    session._model_bytes = None  # a second copy of the weights, kept only to change providers
    return session


class Linear:
    def __init__(self, weights: Array, scales: Array, bias: Array, evening: Array) -> None:
        """`evening` scales each input channel, before it is rounded."""
        self.session = _session(_PRODUCT, weights=weights)
        self.weight_scales, self.bias, self.evening = scales.copy(), bias.copy(), evening.copy()

    def multiply(self, rounded: Array, scales: Array) -> Sums:
        (sums,) = self.session.run(None, {"values": rounded})
        return sums, scales, self.weight_scales, self.bias

    def __call__(self, values: Array) -> Sums:
        rounded, scales = np.empty(values.shape, np.uint8), np.empty(len(values), np.float32)
        kernels.quantize(values, self.evening, rounded, scales)
        return self.multiply(rounded, scales)


class Attention:
    def __init__(self, heads: int) -> None:
        self._session = _session(_ATTENTION.format(heads=heads))

    def __call__(self, qkv: Array, groups: Sequence[tuple[int, int]]) -> Array:
        """`qkv` is [3, tokens, width]. `groups` is each length, and how many texts have it."""
        mixed, start = np.empty(qkv.shape[1:], np.float32), 0
        for length, count in groups:
            rows = slice(start, start := start + length * count)
            query, key, value = qkv[:, rows].reshape(3, count, length, -1)
            (part,) = self._session.run(None, {"query": query, "key": key, "value": value})
            mixed[rows] = part.reshape(length * count, -1)
        return mixed
