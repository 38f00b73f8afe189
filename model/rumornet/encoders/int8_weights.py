"""A BERT's weights, rounded to 8 bits, under the names that `Int8Bert` reads."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rumornet.encoders.weight_cache import Weights


@torch.no_grad()
def rounded_bert(model: Any, probes: dict[str, Tensor]) -> Weights:
    """`probes` is a tokenized batch. It shows which channels run large, as a few do on any text."""
    largest, tables = _largest_inputs(model, probes), model.embeddings
    parts = {
        "embeddings": {
            "words": tables.word_embeddings.weight,
            "places": tables.position_embeddings.weight + tables.token_type_embeddings.weight[0],
        },
        "norm": _norm(tables.LayerNorm),
    }
    for number, layer in enumerate(model.encoder.layer):
        heads, mixing = layer.attention.self, layer.attention.output
        products = {
            "qkv": [heads.query, heads.key, heads.value],
            "mix": [mixing.dense],
            "widen": [layer.intermediate.dense],
            "narrow": [layer.output.dense],
        }
        for name, linears in products.items():
            parts[f"{number}.{name}"] = _product(linears, largest[linears[0]])
        parts[f"{number}.first_norm"] = _norm(mixing.LayerNorm)
        parts[f"{number}.second_norm"] = _norm(layer.output.LayerNorm)
    return {
        f"{part}.{name}": values.detach().clone(memory_format=torch.contiguous_format)
        for part, own in parts.items()
        for name, values in own.items()
    }


def round_weights(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as 8-bit integers, and its scale.

    x86 without VNNI adds neighbouring products in 16 bits. That cannot saturate if no two
    neighbouring weights add up to more than 128. Every CPU gets the same, and so the same sums.
    """
    pairs = weights[:, ::2] + weights[:, 1::2]
    scales = torch.maximum(weights.abs().amax(1), pairs.abs().amax(1)).clamp(min=1e-9) / 127
    return (weights / scales.unsqueeze(1)).round_().to(torch.int8), scales


def _product(parts: Sequence[nn.Linear], largest_inputs: Tensor) -> Weights:
    """Each input channel is scaled by `evening` and its weights by the inverse (SmoothQuant)."""
    weights = torch.cat([part.weight for part in parts])
    inputs = largest_inputs.clamp(min=largest_inputs.median().item())
    evening = (weights.abs().amax(0).clamp(min=1e-5) / inputs).sqrt()
    rounded, scales = round_weights(weights.div_(evening))
    bias = torch.cat([part.bias for part in parts])
    return {"weights": rounded.T, "scales": scales, "bias": bias, "evening": evening}


def _norm(norm: nn.LayerNorm) -> Weights:
    return {"gain": norm.weight, "shift": norm.bias}


def _largest_inputs(model: Any, probes: dict[str, Tensor]) -> dict[nn.Module, Tensor]:
    largest: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[linear] = inputs[0].abs().amax((0, 1))

    for module in model.encoder.modules():
        if isinstance(module, nn.Linear):
            module.register_forward_pre_hook(note)
    model(**probes)
    return largest
