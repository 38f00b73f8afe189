"""Giving freed memory back to the system."""

import ctypes


def release_freed_memory() -> None:
    """glibc keeps a freed page of state for reuse, but small Python objects never reuse it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
