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
# More new claims than both of these are a load, whose lap costs as much as a round of all claims.
_LEAST_LOAD, _LEAST_LOAD_SHARE = 1000, 0.1
_INDEXED_AT_ONCE = 2048


class Claim(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Stored by position: add fields at the end, with a default."""

    finding: Finding
    text: str = ""
    vector: bytes | None = None
    trace: Trace | None = None
    """In place of the text and vector, if the post that made the claim was deleted."""
    serial: int = 0
    words: bytes = b""
    """What the index makes of the text, so that opening the shard need not read it again."""
    loaded: bool = False
    """It came with a load, and so joins no round."""


class Claims:
    def __init__(self, state: ShardState) -> None:
        self._state, self._agenda = state, state.head.relating
        self._shelf = state.shelves.open(b"rc", msgspec.msgpack.Decoder(Claim).decode)
        self._traces = Traces()
        self._indexed = 0
        self._unencoded: OrderedDict[int, str] = OrderedDict()
        self.in_round: set[str] = set()
        self._for_next_round: set[str] = set()
        for some in batched(self._shelf.after(""), _INDEXED_AT_ONCE, strict=False):
            self._index_claims(dict(some))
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

    @property
    def unsettled(self) -> bool:
        """Some have yet to be encoded, or to meet the sources in a lap."""
        return bool(self._unencoded or self._agenda.lap) or self._agenda.loaded is not None

    def get(self, key: str) -> Claim | None:
        return self._shelf.get(key)

    def put(self, key: str, claim: Claim | None) -> bool:
        """None ends it. Returns whether that changes what sources may match."""
        old = self.get(key)
        if old and claim and old.text == claim.text:
            kept = replace(old, finding=claim.finding, trace=claim.trace)
            claim = kept if old.vector else replace(kept, vector=claim.vector)
        if claim == old:
            return False
        self._replace(key, old, claim, loaded=False)
        return bool(old or (claim and (claim.vector or claim.trace)))

    def hear(self, encoded: Encoded) -> bool:
        """Returns whether the vectors call for a round."""
        agenda, heard = self._agenda, 0
        waiting = len(self._unencoded) + len(self._for_next_round)
        if agenda.loaded is None and waiting > max(_LEAST_LOAD, _LEAST_LOAD_SHARE * len(self)):
            agenda.loaded = 0
        for serial, vector in zip(encoded.serials, encoded.vectors, strict=True):
            if key := self._unencoded.get(serial):
                old = self._shelf[key]
                self._replace(key, old, replace(old, vector=vector), agenda.loaded is not None)
                agenda.asked_at, heard = self._state.clock.now, heard + 1
        if agenda.loaded is None:
            return bool(heard)
        agenda.loaded += heard
        return False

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
                self.in_round if in_round else None,
            )
        if self._traces and not (in_round and not self._traces.any_of(self.in_round)):
            for at, (meaning, match) in enumerate(zip(meanings, matches, strict=True)):
                if not (match and match.sure):
                    traced = self._traces.match(meaning.text, len(self), meaning.debunk_chance)
                    matches[at] = traced if traced and (traced.sure or not match) else match
        return matches

    def _replace(self, key: str, old: Claim | None, claim: Claim | None, loaded: bool) -> None:
        serial = self._agenda.claims_changed = self._state.next_serial()
        if old:
            self._unindex(key, old)
        if claim:
            words = self._index.words_of(claim.text) if claim.vector else b""
            claim = replace(claim, serial=serial, words=words, loaded=loaded)
            self._index_claims({key: claim})
        self._shelf[key] = claim

    def _index_claims(self, claims: dict[str, Claim]) -> None:
        if vectors := {key: claim.vector for key, claim in claims.items() if claim.vector}:
            texts, words = [claims[k].text for k in vectors], [claims[k].words for k in vectors]
            self._index.add(list(vectors), texts, stacked(vectors.values()), words)
            self._indexed += len(vectors)
        for key, claim in claims.items():
            if claim.trace:
                self._traces.put(key, claim.trace)
            if not (claim.vector or claim.trace):
                self._unencoded[claim.serial] = key
            elif not claim.loaded and claim.serial > self._agenda.claims_done:
                later = claim.serial > self._agenda.claims_in_round
                (self._for_next_round if later else self.in_round).add(key)

    def _unindex(self, key: str, claim: Claim) -> None:
        self._traces.remove(key)
        if claim.vector:
            self._indexed -= self._index.remove(key)
        self._unencoded.pop(claim.serial, None)
        self.in_round.discard(key)
        self._for_next_round.discard(key)
