"""Tokens to vectors, on each kind of hardware."""
