"""The relater's unfinished work, which is part of its shard's head."""

import msgspec


class Lap(msgspec.Struct, array_like=True):
    """Once round all sources, from wherever the last lap had come to. So none is ever starved."""

    began_after: str
    after: str
    due_ms: int
    wrapped: bool = False

    def advance(self, last: str | None) -> bool:
        """To the last source that was done, or None at the end of them. False once it is over."""
        if last is None:
            goes_on = bool(self.began_after) and not self.wrapped
            self.after, self.wrapped = "", True
            return goes_on
        self.after = last
        return not self.wrapped or last < self.began_after


class Agenda(msgspec.Struct, array_like=True):
    """Stored by position: add fields at the end, with a default.

    A *round* goes through every scored source, a slice at each turn, and relates it to what changed
    before the round began. Changes that come meanwhile share the next round.

    A long list of claims would make rounds slow, and a review must not wait for them. So such a
    *load* joins no round. When it ends, a *lap* matches every source against all claims, in the
    turns that no round needs.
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
    untold_stories: dict[str, int] = {}
    """The ticks that each has waited."""
    stories_heard: int = 0
    """The highest revision of story records that is known to have been sent."""
    loaded: int | None = None
    """The claims that a load has indexed since the last tick. None where there is no load."""
    lap: Lap | None = None
