"""The false-alarm budget: the threshold rises while the stream is flagged faster than it allows.

Rumors are rare, so each of the model's flags counts as a false alarm until a check confirms it.
A scored cascade earns its share of a flag, a flag spends one, and what is overspent is a debt.
With no debt the threshold is the model's own. It climbs with the debt, but only as far as the
highest risk that was flagged lately, so that the worst of a burst get through. Past a few flags
of debt, each further one must beat that risk by a steeply growing margin. A risk far beyond any
that non-rumors get always passes.

The shards share one debt by telling each other what they have spent.
"""

import heapq
import math
from collections.abc import Sequence

import msgspec

from rumornet.inference.alarm import times_odds
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Scored, Spent

_CLIMBING_DEBT = 5.0
_EASY_DEBT = 3.0
_MOST_DEBT = 10.0  # a burst of certain rumors must not silence the rest for long
_CEILING = 30.0  # times the odds of the model's own threshold
_MARGIN = 4.0  # in odds, for each flag of debt past the easy ones
_FADING = 0.9  # of the highest risk's odds, for each flag that is earned
_UNTOLD_EARNINGS = 0.1
_ALMOST_CERTAIN = 0.999  # odds that are infinite would never fade


class Ledger(msgspec.Struct, array_like=True):
    """Stored by position in workers' state: add fields at the end, with a default."""

    debt: float = 0.0
    """By all that has been heard, from this shard too."""
    highest: float = 0.0
    """The highest risk that was flagged lately."""
    balance: float = 0.0
    told: float = 0.0
    serial: int = 0
    heard: dict[int, Spent] = {}


class Budget:
    def __init__(self, ledger: Ledger, mailbox: Mailbox, shard: int) -> None:
        self._ledger, self._mailbox, self._shard = ledger, mailbox, shard

    def threshold(self, lowest: float, batch_bar: float) -> float:
        """For a new flag. `lowest` is the model's own."""
        debt = min(self._debt(), _MOST_DEBT)
        climbed = lowest + (1 - lowest) * min(debt / _CLIMBING_DEBT, 1)
        worst = times_odds(self._ledger.highest, _MARGIN ** max(debt - _EASY_DEBT, 0))
        return min(max(lowest, batch_bar, min(climbed, worst)), times_odds(lowest, _CEILING))

    def earn(self, share: float) -> None:
        """Nothing is saved up: a calm hour must not pay for a flood of false alarms."""
        ledger = self._ledger
        if self._debt() > 0:
            ledger.balance -= share
            if ledger.told - ledger.balance >= _UNTOLD_EARNINGS:
                self._tell(0)

    def spend(self, risk: float) -> None:
        risk = min(risk, _ALMOST_CERTAIN)
        self._ledger.balance += 1
        self._ledger.highest = max(self._ledger.highest, risk)
        self._tell(risk)

    def refund(self) -> None:
        self._ledger.balance -= 1
        self._tell(0)

    def hear(self, spent: Spent) -> None:
        ledger, last = self._ledger, self._last(spent.shard)
        if spent.serial > last.serial:
            ledger.heard[spent.shard] = spent
            change = spent.balance - last.balance
            ledger.debt = min(max(ledger.debt + change, 0), _MOST_DEBT)
            faded = times_odds(ledger.highest, _FADING ** max(-change, 0))
            ledger.highest = max(faded, spent.risk)

    def _debt(self) -> float:
        """Until its own news comes back, a shard takes it that the others have spent as much."""
        unheard = self._ledger.balance - self._last(self._shard).balance
        return self._ledger.debt + self._mailbox.shards * max(unheard, 0)

    def _last(self, shard: int) -> Spent:
        return self._ledger.heard.get(shard) or Spent(shard, 0, 0, 0)

    def _tell(self, risk: float) -> None:
        ledger = self._ledger
        ledger.serial, ledger.told = ledger.serial + 1, ledger.balance
        spent = Spent(self._shard, ledger.serial, ledger.balance, risk)
        if self._mailbox.shards == 1:
            self.hear(spent)
        else:
            self._mailbox.broadcast(spent)


def set_batch_bar(answers: Sequence[Scored]) -> None:
    """For the relater. A shard decides one answer at a time, and would spend on the first."""
    risks: dict[str, float] = {}
    share = 0.0
    for scored in answers:
        if not scored.finding and scored.judgement.budget and (risk := scored.risk):
            cascade_id, share = scored.look.cascade_id, scored.judgement.budget
            risks[cascade_id] = max(risk, risks.get(cascade_id, 0))
    affordable = math.ceil(share * len(risks) + _EASY_DEBT)
    if len(risks) > affordable:
        # Just under the last that fits, so that copies of one post do not shut each other out.
        bar = math.nextafter(heapq.nlargest(affordable, risks.values())[-1], 0)
        for scored in answers:
            scored.batch_bar = bar
