"""The relater's unfinished work, which is part of its shard's head."""

import msgspec


class Agenda(msgspec.Struct, array_like=True):
    """Stored by position: add fields at the end, with a default.

    A *round* goes through every scored source, a slice at each turn, and relates it to what changed
    before the round began. Changes that come meanwhile share the next round.
    """

    changed_ms: int | None = None
    """When the first change that waits for a round came."""
    reviews_changed: bool = False
    round_after: str | None = None
    """The last source that has been done. None between rounds."""
    round_due_ms: int = 0
    round_has_reviews: bool = False
    turn: int = 0
    """The serial of the one turn that counts."""
    claims_changed: int = 0
    """The serial of the latest change to the claims."""
    claims_in_round: int = 0
    claims_done: int = 0
    """The highest serials of claims that this round covers, and that finished rounds have."""
    asked_through: int = 0
    """Scorers have been asked for the vectors of claims with serials up to this."""
    asked_at: float = 0.0
    inheriting: bool = False
    """Some of format 1's claims may still lack their vectors."""
    untold_stories: set[str] = set()
