"""What people have found out, and how it bears on a cascade."""

from typing import Literal

import msgspec

from rumornet.inference.alarm import CONCERNING

Label = Literal["non-rumor", "false", "true", "unverified", "rumor"]
Scope = Literal["claim", "cascade"]


class FactCheck(msgspec.Struct, array_like=True, frozen=True):
    key: str
    version: tuple[int, int, int]
    """Of two with one key, the higher stands."""
    label: Label | None
    """None withdraws it. If it names a cascade, that withdraws every earlier check of that too."""
    cascade_id: str | None = None
    text: str | None = None
    reference: str | None = None
    scope: Scope | None = None

    @property
    def covers_claim(self) -> bool:
        """Clearing one post says little of others like it, so by default that goes no further."""
        if self.scope is None or self.cascade_id is None:
            return self.cascade_id is None or self.label in CONCERNING
        return self.scope == "claim"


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


def withdrawal_key(cascade_id: str) -> str:
    """No check has it, so a later check of the cascade does not bring the earlier ones back."""
    return f"\0{cascade_id}"
