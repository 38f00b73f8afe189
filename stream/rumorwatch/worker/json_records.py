"""A fetch's records as JSON. Avro is decoded in a thread, and waits for its registry."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

from aiokafka import ConsumerRecord

from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.framing import Unframer, is_framed
from rumorwatch.kafka.registry import RegistryError
from rumorwatch.settings import Registry
from rumorwatch.worker import metrics

_SLICE_BYTES = 2**20  # of JSON, which can be far larger than its Avro
_SLICE_S = 0.1
_RETRY_S = 1.0
_REMIND_S = 30.0

log = logging.getLogger(__name__)

Refusal = tuple[ConsumerRecord, Rejected]
Slice = tuple[Sequence[ConsumerRecord], Sequence[Refusal]]


class JsonRecords:
    def __init__(self, settings: Registry, topic: str, beat: Callable[[], None]) -> None:
        """`beat` says that the reader is alive: a restart would not bring the registry back."""
        self._unframer = Unframer(settings) if settings.url else None
        self._topic, self._beat = topic, beat
        self._warned_at: float | None = None
        metrics.REGISTRY_WAIT.labels(topic)

    @property
    def is_waiting(self) -> bool:
        return self._warned_at is not None

    async def slices(self, records: Sequence[ConsumerRecord]) -> AsyncIterator[Slice]:
        """In order. Every record is in one slice, as JSON or as refused."""
        unframer = self._unframer
        if not (unframer and any(is_framed(record.value, record.key) for record in records)):
            yield records, ()
            return
        unframer.forget_refusals()
        left = deque(records)
        while left:
            began = time.monotonic()
            done, failure = await asyncio.to_thread(_take_slice, unframer, left)
            self._beat()
            yield done
            if failure:
                self._warn(failure)
                await asyncio.sleep(_RETRY_S)
                metrics.REGISTRY_WAIT.labels(self._topic).inc(time.monotonic() - began)
            elif self.is_waiting:
                self._warned_at = None
                log.info("The schema registry answers again, and %s is being read", self._topic)

    def _warn(self, failure: RegistryError) -> None:
        if self._warned_at is None or time.monotonic() - self._warned_at > _REMIND_S:
            self._warned_at = time.monotonic()
            log.warning("Waiting to read %s: %s", self._topic, failure)


def _take_slice(
    unframer: Unframer, left: deque[ConsumerRecord]
) -> tuple[Slice, RegistryError | None]:
    """A record that the registry gave no answer for stays in `left`."""
    records: list[ConsumerRecord] = []
    refused: list[Refusal] = []
    size, until = 0, time.monotonic() + _SLICE_S
    while left:
        try:
            value, key = unframer.as_json(left[0].value, left[0].key)
        except RegistryError as failure:
            return (records, refused), failure
        except Rejected as rejected:  # a copy, since its traceback holds what was unpacked
            refused.append((left.popleft(), Rejected(rejected.reason, str(rejected))))
        else:
            records.append(replace(left.popleft(), value=value, key=key))
            size += len(value or key or b"")
        if size > _SLICE_BYTES or time.monotonic() > until:
            break
    return (records, refused), None
