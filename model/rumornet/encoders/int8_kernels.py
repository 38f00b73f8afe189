"""All that happens between integer matrix products, a row at a time while it is in the cache.

As separate torch operations these steps cost half as much again as the products. Every row has its
own scale, so no token's result depends on another text's.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ZERO = 128
"""The unsigned byte that stands for 0."""

f32 = np.float32


def _kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = numba.njit(fastmath=True, nogil=True, error_model="numpy")(
        function
    )
    with suppress(RuntimeError):  # no folder is writable, so each start compiles it again
        compiled.enable_caching()  # type: ignore[attr-defined]
    return compiled


@_kernel
def _round_row(values: Array, rounded: Array) -> np.float32:
    largest = np.int32(1 << 23)  # the least normal float: as integers, the maximum vectorises
    bits = values.view(np.int32)
    for j in range(len(bits)):
        largest = max(largest, np.int32(bits[j] & 0x7FFFFFFF))
    scale: np.float32 = np.int32(largest).view(np.float32) / f32(127) + f32(1e-20)
    inverse = f32(1) / scale
    for j in range(len(values)):
        rounded[j] = np.int32(values[j] * inverse + f32(ZERO + 0.5))
    return scale


@_kernel
def quantize(values: Array, evening: Array, rounded: Array, scales: Array) -> None:
    row = np.empty(values.shape[1], f32)
    for i in range(len(values)):
        for j in range(len(row)):
            row[j] = values[i, j] * evening[j]
        scales[i] = _round_row(row, rounded[i])


@_kernel
def rescale_apart(
    sums: Array, scales: Array, weight_scales: Array, bias: Array, parts: Array
) -> None:
    """The columns are shared out among the parts."""
    width = parts.shape[2]
    for i in range(len(sums)):
        for n in range(len(parts)):
            columns = slice(n * width, (n + 1) * width)
            row, own, factors, shift = (
                parts[n, i],
                sums[i, columns],
                weight_scales[columns],
                bias[columns],
            )
            scale = scales[i]
            for j in range(width):
                row[j] = f32(own[j]) * scale * factors[j] + shift[j]


@_kernel
def gelu_and_quantize(
    sums: Array, scales: Array, weight_scales: Array, bias: Array, evening: Array, rounded: Array
) -> None:
    """`scales` is read, then overwritten."""
    row = np.empty(len(bias), f32)
    for i in range(len(sums)):
        scale = scales[i]
        for j in range(len(row)):
            x = f32(sums[i, j]) * scale * weight_scales[j] + bias[j]
            # Abramowitz and Stegun 7.1.27, which is within 0.0005 of erf and needs no exponential.
            z = abs(x) * f32(0.70710678)
            base = f32(1) + z * (
                f32(0.278393) + z * (f32(0.230389) + z * (f32(0.000972) + z * f32(0.078108)))
            )
            erf = f32(1) - f32(1) / ((base * base) * (base * base))
            row[j] = f32(0.5) * (x + abs(x) * erf) * evening[j]
        scales[i] = _round_row(row, rounded[i])


@_kernel
def _normalize_row(gain: Array, shift: Array, epsilon: np.float32, row: Array) -> None:
    total = squares = f32(0)
    for j in range(len(row)):
        total += row[j]
    mean = total / f32(len(row))
    for j in range(len(row)):
        squares += (row[j] - mean) * (row[j] - mean)
    inverse = f32(1) / np.sqrt(squares / f32(len(row)) + epsilon)
    for j in range(len(row)):
        row[j] = (row[j] - mean) * inverse * gain[j] + shift[j]


@_kernel
def normalize(gain: Array, shift: Array, epsilon: np.float32, states: Array) -> None:
    for i in range(len(states)):
        _normalize_row(gain, shift, epsilon, states[i])


@_kernel
def add_and_normalize(
    sums: Array,
    scales: Array,
    weight_scales: Array,
    bias: Array,
    gain: Array,
    shift: Array,
    epsilon: np.float32,
    states: Array,
) -> None:
    for i in range(len(sums)):
        row, scale = states[i], scales[i]
        for j in range(len(row)):
            row[j] += f32(sums[i, j]) * scale * weight_scales[j] + bias[j]
        _normalize_row(gain, shift, epsilon, row)
