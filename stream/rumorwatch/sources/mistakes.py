"""Warnings for fact-checks that would otherwise do nothing, and say nothing."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from rumorwatch.formats import claim_reviews, names
from rumorwatch.formats.errors import Rejected
from rumorwatch.formats.json_text import parse_json
from rumorwatch.sources.batch import Batch, listed, printable

log = logging.getLogger(__name__)


def warn_of_unknown_ids(ids: Collection[str], where: str) -> None:
    if ids:
        log.warning(
            "Check the ids: %s has no cascade or story %s. Such a check waits until one comes",
            *(where, listed(sorted(ids))),
        )


def warning_of_checks(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Passes events on, and says once if they look like fact-checks."""
    seen: set[str] | None = set()
    for batch in batches:
        if seen is not None and batch.lines and batch.origin not in seen:
            seen.add(batch.origin)
            if _looks_like_checks(batch):
                seen = None
                log.warning(
                    "%s has labels, and is being read as posts. If it holds fact-checks, give it "
                    "with --feedback",
                    printable(batch.origin),
                )
        yield batch


def _looks_like_checks(batch: Batch) -> bool:
    with suppress(Rejected):
        record = parse_json(batch.lines[0].value)
        if isinstance(record, dict):
            keys = {*map(names.letters, (*record, *batch.unused))}
            is_event = not keys.isdisjoint(("createdat", "parentid", "kind"))
            return claim_reviews.recognizes(record) or ("label" in keys and not is_event)
    return False
