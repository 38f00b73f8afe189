"""The network's sizes and parts. This needs no torch."""

from typing import Literal

import msgspec

Branch = Literal["text", "top_down", "bottom_up"]


class NetworkShape(msgspec.Struct, frozen=True):
    width: int = 192
    """Of the three vectors that are fused."""
    token_width: int = 96
    node_width: int = 64
    branches: tuple[Branch, ...] = ("text", "top_down", "bottom_up")
    valve_alpha: float = 0.25
    variational: bool = True
    classifier_depth: int = 3
    direct_paths: bool = True
