"""What the relater keeps of each scored cascade. It stays on disk, so any number fit."""

import msgspec

from rumorwatch.pipeline.shelves import Shelf, Shelves
from rumorwatch.stories.relation import UNRELATED, Meaning, Relation


class Source(msgspec.Struct, array_like=True, gc=False):
    """Stored by position: add fields at the end, with a default."""

    revision: int = 0
    """Of the latest look."""
    meaning: Meaning | None = None
    model_risk: float | None = None
    shift: float = 0.0
    claim_key: str | None = None
    confidence: float | None = None
    """In its match to that claim. None where the match is only possible."""
    matched_at: int = 0
    matched_among: int = 0
    """The serial of the claims' latest change, and their number, when it was last matched."""
    follows_lead: bool = False
    """It was found to make the claim of its checked story's lead."""
    told: Relation = UNRELATED


def open_sources(shelves: Shelves) -> Shelf[Source]:
    return shelves.open(b"rs", msgspec.msgpack.Decoder(Source).decode)
