"""A line in the log now and then, on what the worker has done."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator

from prometheus_client.metrics import MetricWrapperBase

from rumorwatch.worker import metrics

_FIRST_S, _EVERY_S = 10, 60

log = logging.getLogger(__name__)


async def log_status_forever() -> None:
    """Nothing is said while nothing happens."""
    before = Counter[str]()
    await asyncio.sleep(_FIRST_S)
    while True:
        if news := (now := Counter(dict(_counts()))) - before:
            done = ", ".join(f"{count:,} {what}" for what, count in news.items())
            log.info("%s; %s records wait", done, f"{_total(metrics.LAG):,}")
        before = now
        await asyncio.sleep(_EVERY_S)


def _counts() -> Iterator[tuple[str, int]]:
    yield "posts", _total(metrics.POSTS)
    yield "fact-checks", _total(metrics.FACT_CHECKS)
    yield "cascades scored", _total(metrics.BATCH_SIZE, "_sum", stage="score")
    yield "alerts", _total(metrics.STATUSES)
    yield "flags raised", _total(metrics.STATUSES, status="raised")
    for metric, phrase in ((metrics.REJECTS, "rejected as"), (metrics.GAPS, "posts without")):
        for sample in next(iter(metric.collect())).samples:
            yield " ".join([phrase, *sample.labels.values()]), round(sample.value)


def _total(metric: MetricWrapperBase, suffix: str = "", **labels: str) -> int:
    samples = next(iter(metric.collect())).samples
    chosen = (s for s in samples if s.name.endswith(suffix) and labels.items() <= s.labels.items())
    return round(sum(sample.value for sample in chosen))
