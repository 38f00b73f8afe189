"""Which alerts to show."""

import math
from collections.abc import Iterable

from rumorwatch.clocks import now_ms
from rumorwatch.pipeline.alert import Alert


class AlertFilter:
    def __init__(self, only_flagged: bool, since_s: float | None) -> None:
        self._only_flagged = only_flagged
        self._oldest = now_ms() / 1000 - (since_s or math.inf)

    def __call__(self, alert: Alert) -> bool:
        recent = alert.emitted_at.timestamp() >= self._oldest
        return recent and (alert.flagged or not self._only_flagged)


def latest_of(alerts: Iterable[Alert]) -> list[Alert]:
    """Each cascade's highest revision, the oldest first."""
    latest: dict[str, Alert] = {}
    for alert in alerts:
        if alert.revision >= latest.get(alert.cascade_id, alert).revision:
            latest[alert.cascade_id] = alert
    return sorted(latest.values(), key=lambda alert: alert.emitted_at)
