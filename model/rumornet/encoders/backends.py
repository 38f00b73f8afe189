"""Ways to run a transformer, and the choice of the fastest for the hardware at hand."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

from rumornet.encoders.configuration import read_config
from rumornet.encoders.device import choose_device, native_dtype
from rumornet.encoders.files import EncoderFiles, locate
from rumornet.encoders.packed_bert import ROW_TOKENS, PackedBert
from rumornet.encoders.spec import Pin, Precision
from rumornet.encoders.stock import StockTransformer, load_weights
from rumornet.encoders.transformer import PROBES, Transformer
from rumornet.encoders.weight_cache import Weights
from rumornet.errors import ModelError

__all__ = ["choose_device", "load_transformer"]

_LARGEST_ERROR = 0.05

log = logging.getLogger(__name__)


def load_transformer(
    name: str,
    device: torch.device,
    precision: Precision,
    tuned: Weights | None = None,
    pins: Sequence[Pin] = (),
    lower_layers: int | None = None,
) -> Transformer:
    """`tuned` replaces some of its weights. `lower_layers` is a depth that it will also stop at."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    files = locate(name, pins)
    try:
        if precision != "auto":
            return StockTransformer(files, device, getattr(torch, precision), tuned)
        if device.type == "cpu":
            return _fastest(files, device, tuned, lower_layers)
        plain = StockTransformer(files, device, torch.float32, tuned)
        return checked(lambda: _fastest(files, device, tuned, lower_layers), plain)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the encoder {name}: {_first_line(error)}") from error


def _fastest(
    files: EncoderFiles, device: torch.device, tuned: Weights | None, lower_layers: int | None
) -> Transformer:
    if not _is_plain_bert(config := read_config(files)):
        return StockTransformer(files, device, native_dtype(device), tuned)
    if device.type == "cuda":
        # Every card runs float16 at full rate, and it has three more bits than bfloat16.
        return PackedBert(files, load_weights(files, tuned, torch.float16), device, lower_layers)
    from rumornet.encoders.int8_bert import Int8Bert  # numba is slow to load

    return Int8Bert(files, config, tuned)


def checked(load_fast: Callable[[], Transformer], plain: Transformer) -> Transformer:
    """The fast path if it loads, runs, and agrees with `plain` on a few texts. Else `plain`."""
    texts = [*PROBES, "", " ".join(PROBES * 3)]
    expected = plain.states(texts, ROW_TOKENS)
    try:
        fast = load_fast()
        pairs = zip(fast.states(texts, ROW_TOKENS), expected, strict=True)
        error = torch.stack([(found - right).norm() / right.norm() for found, right in pairs]).max()
        if error <= _LARGEST_ERROR:  # which NaN is not
            return fast
        fault = f"it is {error.item():.0%} away from transformers"
    except Exception as failure:  # a driver or a card can fail in any way
        fault = f"{type(failure).__name__}: {_first_line(failure)}"
    name = plain.files.pin.name
    log.warning("The fast path for %s failed its check (%s). Using %s", name, fault, plain.backend)
    return plain


def _is_plain_bert(config: Any) -> bool:
    positions = getattr(config, "position_embedding_type", "absolute")
    return config.model_type == "bert" and (config.hidden_act, positions) == ("gelu", "absolute")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
