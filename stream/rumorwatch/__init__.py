"""Spot rumors while they are still spreading. docs/python.md describes the names here."""

from importlib import import_module
from typing import TYPE_CHECKING

from rumornet.errors import UserError

if TYPE_CHECKING:
    from rumorwatch.api import Detector, Explanation, score

__all__ = ["Detector", "Explanation", "UserError", "score"]

if not TYPE_CHECKING:  # to a type checker, this would make every name valid

    def __getattr__(name):
        """Loaded on use, since every command and worker imports this package."""
        if name in __all__:
            return getattr(import_module("rumorwatch.api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
