"""What people have found out, and how it bears on a cascade."""

from typing import Literal

import msgspec

Label = Literal["non-rumor", "false", "true", "unverified", "rumor"]


class FactCheck(msgspec.Struct, array_like=True, frozen=True):
    key: str
    version: tuple[int, int, int]
    """Of two with one key, the higher stands."""
    label: Label | None
    """None withdraws it."""
    cascade_id: str | None = None
    text: str | None = None
    reference: str | None = None


class Finding(msgspec.Struct, array_like=True, frozen=True):
    """A fact-check as it applies to one cascade."""

    basis: Literal["fact_check", "match"]
    key: str
    label: Label
    reference: str | None
    confidence: float = 1.0


class Claim(msgspec.Struct, array_like=True, frozen=True):
    """A checked text that a cascade's source may be repeating."""

    text: str
    finding: Finding
