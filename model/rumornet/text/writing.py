"""The scripts and languages that a model knows."""

import msgspec


class Writing(msgspec.Struct, frozen=True):
    """What the training sources were written in."""

    scripts: tuple[str, ...]
    languages: tuple[str, ...]


ENGLISH = Writing(("LATIN",), ("en",))
