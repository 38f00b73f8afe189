"""The claims that stand: waiting for a vector, indexed, or erased down to a trace."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property
from itertools import batched, islice

import msgspec
from msgspec.structs import replace

from rumornet.matching.claim_index import ClaimIndex
from rumornet.matching.traces import Trace, Traces
from rumornet.matching.vectors import stacked
from rumornet.matching.verifier import Match
from rumorwatch.pipeline.messages import Encoded, EncodeRequest
from rumorwatch.pipeline.state import ShardState
from rumorwatch.stories.fact_check import Finding
from rumorwatch.stories.relation import Meaning

_CLAIMS_PER_REQUEST = 32
# So that live looks never lie behind a bulk load in the requests topic.
_MOST_ASKED = 16 * _CLAIMS_PER_REQUEST
_ASK_AGAIN_S = 300.0


class Claim(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Stored by position: add fields at the end, with a default."""

    finding: Finding
    text: str = ""
    vector: bytes | None = None
    trace: Trace | None = None
    """In place of the text and vector, if the post that made the claim was deleted."""
    serial: int = 0


class Claims:
    def __init__(self, state: ShardState) -> None:
        self._state, self._agenda = state, state.head.relating
        self._shelf = state.shelves.open(b"rc", msgspec.msgpack.Decoder(Claim).decode)
        self._traces = Traces()
        self._indexed = 0
        self._unencoded: OrderedDict[int, str] = OrderedDict()
        self.in_round: set[str] = set()
        self._for_next_round: set[str] = set()
        for key, claim in self._shelf.after(""):
            self._index_claim(key, claim)
        self._unencoded = OrderedDict(sorted(self._unencoded.items()))

    def __len__(self) -> int:
        """Of those that can be matched."""
        return self._indexed + len(self._traces)

    @cached_property
    def _index(self) -> ClaimIndex:
        return ClaimIndex()

    @property
    def unencoded(self) -> int:
        return len(self._unencoded)

    def get(self, key: str) -> Claim | None:
        return self._shelf.get(key)

    def put(self, key: str, claim: Claim | None) -> bool:
        """None ends it. Returns whether that changes what sources may match."""
        old = self.get(key)
        if old and claim:
            kept = old.vector if old.text == claim.text else None
            claim = replace(claim, vector=kept or claim.vector, serial=old.serial)
        if claim == old:
            return False
        serial = self._agenda.claims_changed = self._state.next_serial()
        if old:
            self._unindex(key, old)
        self._shelf[key] = claim = claim and replace(claim, serial=serial)
        if claim:
            self._index_claim(key, claim)
        return bool(old or (claim and (claim.vector or claim.trace)))

    def hear(self, encoded: Encoded) -> bool:
        """Returns whether any of the vectors was still wanted."""
        heard = False
        for serial, vector in zip(encoded.serials, encoded.vectors, strict=True):
            if key := self._unencoded.get(serial):
                heard |= self.put(key, replace(self._shelf[key], vector=vector))
                self._agenda.asked_at = self._state.clock.now
        return heard

    def ask(self) -> list[EncodeRequest]:
        """For more vectors, if there is room. Kafka may have lost a request that is overdue."""
        agenda, now = self._agenda, self._state.clock.now
        if not self._unencoded:
            return []
        if now > agenda.asked_at + _ASK_AGAIN_S:
            agenda.asked_through = 0
        first = list(islice(self._unencoded, _MOST_ASKED))
        if not (new := [serial for serial in first if serial > agenda.asked_through]):
            return []
        agenda.asked_through, agenda.asked_at = new[-1], now
        return [
            EncodeRequest(None, [*some], [self._shelf[self._unencoded[n]].text for n in some])
            for some in batched(new, _CLAIMS_PER_REQUEST, strict=False)
        ]

    def start_round(self) -> None:
        self._agenda.claims_in_round = self._agenda.claims_changed
        self.in_round, self._for_next_round = self._for_next_round, set()

    def end_round(self) -> None:
        self._agenda.claims_done, self.in_round = self._agenda.claims_in_round, set()

    def match(self, meanings: Sequence[Meaning], *, in_round: bool = False) -> list[Match | None]:
        """Against every claim, or only against those that this round is for."""
        matches: list[Match | None] = [None] * len(meanings)
        if self._indexed and meanings:
            matches = self._index.match(
                [meaning.text for meaning in meanings],
                stacked(meaning.vector for meaning in meanings),
                [meaning.debunk_chance for meaning in meanings],
                self.in_round if in_round and 2 * len(self.in_round) < self._indexed else None,
            )
        if self._traces and not (in_round and not self._traces.any_of(self.in_round)):
            for at, (meaning, match) in enumerate(zip(meanings, matches, strict=True)):
                if not (match and match.sure):
                    traced = self._traces.match(meaning.text, len(self), meaning.debunk_chance)
                    matches[at] = traced if traced and (traced.sure or not match) else match
        return matches

    def _index_claim(self, key: str, claim: Claim) -> None:
        if claim.trace:
            self._traces.put(key, claim.trace)
        elif claim.vector:
            self._index.add([key], [claim.text], stacked([claim.vector]))
            self._indexed += 1
        else:
            self._unencoded[claim.serial] = key
            return
        if claim.serial > self._agenda.claims_in_round:
            self._for_next_round.add(key)
        elif claim.serial > self._agenda.claims_done:
            self.in_round.add(key)

    def _unindex(self, key: str, claim: Claim) -> None:
        self._traces.remove(key)
        if claim.vector:
            self._indexed -= self._index.remove(key)
        self._unencoded.pop(claim.serial, None)
        self.in_round.discard(key)
        self._for_next_round.discard(key)
