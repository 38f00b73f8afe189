"""The false-alarm budget: the threshold rises while the stream is flagged faster than it allows.

Rumors are rare, so each of the model's flags counts as a false alarm until a check confirms it.
A scored cascade earns its share of a flag, a flag spends one, and what is overspent is a debt.
With no debt the threshold is the model's own, and it climbs to 1 as the debt nears its limit.
So no run of cascades gets more than its share of flags and that limit, with one exception:
a risk above any that was flagged lately always passes, so that a burst's worst get through.

The shards share one debt by telling each other what they have spent.
"""

import msgspec

from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Spent

DEBT_LIMIT = 3.0
_FADING = 0.9  # of the highest risk's odds, for each flag that is earned
_UNTOLD_EARNINGS = 0.1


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

    def threshold(self, lowest: float) -> float:
        """For a new flag. `lowest` is the model's own."""
        climbed = lowest + (1 - lowest) * min(self._debt() / DEBT_LIMIT, 1)
        return max(lowest, min(climbed, self._ledger.highest))

    def earn(self, share: float) -> None:
        """Nothing is saved up: a calm hour must not pay for a flood of false alarms."""
        ledger = self._ledger
        if self._debt() > 0:
            ledger.balance -= share
            if ledger.told - ledger.balance >= _UNTOLD_EARNINGS:
                self._tell(0)

    def spend(self, risk: float) -> None:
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
            ledger.debt = max(ledger.debt + change, 0)
            kept = ledger.highest * _FADING ** max(-change, 0)
            ledger.highest = max(kept / (kept + 1 - ledger.highest), spent.risk)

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
