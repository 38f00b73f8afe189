"""Ways to run a transformer, and the choice of the fastest for the hardware at hand."""

from typing import Any

import torch
import transformers

from rumornet.encoders.packed_bert import PackedBert
from rumornet.encoders.spec import Precision
from rumornet.encoders.stock import StockTransformer, Weights, load_weights
from rumornet.encoders.transformer import Transformer
from rumornet.errors import ModelError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    elif name == "cuda" and not torch.cuda.is_available():
        raise ModelError("--device cuda was asked for, but torch finds no CUDA device")
    return torch.device(name)


def native_precision(device: torch.device) -> Precision:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def load_transformer(
    name: str, device: torch.device, precision: Precision, tuned: Weights | None = None
) -> Transformer:
    """`tuned` replaces some of the encoder's own weights."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    dtype = getattr(torch, native_precision(device) if precision == "auto" else precision)
    try:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        if precision == "auto" and _is_plain_bert(transformers.AutoConfig.from_pretrained(name)):
            if device.type == "cuda":
                model = load_weights(name, tuned, dtype)
                return PackedBert(name, tokenizer, model, device)
            from rumornet.encoders.int8_bert import Int8Bert  # numba is slow to load

            model = load_weights(name, tuned, torch.float32)
            return Int8Bert(name, tokenizer, model)
        return StockTransformer(name, tokenizer, device, dtype, tuned)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(f"cannot load the encoder {name}: {cause}") from error


def _is_plain_bert(config: Any) -> bool:
    positions = getattr(config, "position_embedding_type", "absolute")
    return config.model_type == "bert" and (config.hidden_act, positions) == ("gelu", "absolute")
