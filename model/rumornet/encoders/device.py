"""Which device to run on, in what precision, and how to send it data without waiting."""

import logging
import warnings
from typing import Any

import torch
from torch import Tensor

from rumornet.errors import ModelError

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device(name)
    if not torch.cuda.is_available():
        if name == "auto":
            return torch.device("cpu")
        raise ModelError("--device cuda was asked for, but torch finds no CUDA device")
    if fault := _gpu_fault():
        problem = f"torch {torch.__version__} cannot run on this GPU: {fault}"
        if name != "auto":
            raise ModelError(problem)
        log.warning("Using the CPU, since %s", problem)
        return torch.device("cpu")
    return torch.device("cuda")


def _gpu_fault() -> str | None:
    """torch calls a card available even if it has no kernels for it, so run one."""
    try:
        with warnings.catch_warnings(action="ignore"):  # it says the same in a dozen lines
            torch.ones(1, device="cuda").item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def native_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def send(values: Any, device: torch.device) -> Tensor:
    """A tensor or an array. A plain copy to a GPU would wait for all that is queued there."""
    tensor = torch.as_tensor(values)
    if device.type == "cuda" and not tensor.is_cuda:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
