"""What people have found out, and how it bears on a cascade."""

from typing import Literal

import msgspec

from rumornet.inference.alarm import CONCERNING

Label = Literal["non-rumor", "false", "true", "unverified", "rumor"]
Scope = Literal["claim", "cascade"]
FindingBasis = Literal["fact_check", "match"]

_CLAIM_CHARS_SHOWN = 300


class FactCheck(msgspec.Struct, array_like=True, frozen=True):
    key: str
    version: tuple[int, int, int]
    """Of two with one key, the higher stands."""
    label: Label | None
    """None withdraws it. If it has a target, that withdraws every earlier check of that too."""
    cascade_id: str | None = None
    text: str | None = None
    reference: str | None = None
    scope: Scope | None = None
    story_id: str | None = None

    @property
    def target(self) -> str | None:
        """What was checked, if that is a cascade or a story."""
        return story_target(self.story_id) if self.story_id else self.cascade_id

    @property
    def covers_claim(self) -> bool:
        """Clearing one post says little of others like it, so by default that goes no further."""
        if self.scope is None or self.target is None:
            return self.target is None or self.label in CONCERNING
        return self.scope == "claim"

    def finding(self, basis: FindingBasis, subject_id: str | None) -> Finding | None:
        """None if it is a withdrawal."""
        if self.label is None:
            return None
        claim = self.text[:_CLAIM_CHARS_SHOWN] if self.text else None
        return Finding(
            basis, self.key, self.label, self.reference, 1.0, claim, subject_id, self.story_id
        )


class Finding(msgspec.Struct, array_like=True, frozen=True):
    """A fact-check as it applies to one cascade."""

    basis: FindingBasis
    key: str
    label: Label
    reference: str | None
    confidence: float = 1.0
    claim: str | None = None
    """The check's own text. A post's text is never here, since erasing could not reach it."""
    cascade_id: str | None = None
    """The cascade that was checked, or that led the story that was."""
    story_id: str | None = None


def story_target(story_id: str) -> str:
    """No cascade has this id, since decoders refuse a NUL."""
    return f"\0{story_id}"


def withdrawal_key(target: str) -> str:
    """No check has it, so a later check of the target does not bring the earlier ones back."""
    return f"\0{target}"
