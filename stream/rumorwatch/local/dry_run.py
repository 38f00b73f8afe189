"""Showing what checks would hit in the running system, and sending none."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from rumorwatch.clocks import now_ms
from rumorwatch.kafka.moderation import relaters_state
from rumorwatch.local.queue_display import show_hits
from rumorwatch.pipeline.relate.trial import try_checks
from rumorwatch.settings import Broker, Topics
from rumorwatch.sources.checks import CheckRow

if TYPE_CHECKING:
    from rumorwatch.scoring.meanings import Meanings

log = logging.getLogger(__name__)


def dry_run(broker: Broker, topics: Topics, rows: Sequence[CheckRow]) -> None:
    now = now_ms()
    checks = [replace(row.check, version=(now, 0, at)) for at, row in enumerate(rows)]
    state = relaters_state(broker, topics)
    hits = try_checks(state, checks, lambda requests: _meanings().of_claims(requests))
    show_hits(hits)
    log.info("Scored cascades that would change: %s. Nothing was sent", f"{len(hits):,}")


@cache
def _meanings() -> Meanings:
    """Only a claim that is no scored source needs torch."""
    import torch

    from rumornet.encoders.encoder import SentenceEncoder
    from rumornet.encoders.spec import DEFAULT_SENTENCE_ENCODER
    from rumorwatch.scoring.meanings import Meanings

    sentences = SentenceEncoder(DEFAULT_SENTENCE_ENCODER, torch.device("cpu"), "auto")
    return Meanings(sentences, lambda texts: [0.0] * len(texts))
