"""Trimming the internal topics, on a timer."""

import asyncio
import logging
from collections.abc import Mapping

from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.kafka.delivery import Record, deliver
from rumorwatch.kafka.trimming import trim
from rumorwatch.worker.part import Context, Part
from rumorwatch.worker.shard_host import ShardHost

_ROUNDS_PER_PERIOD = 4
_RETRY_S = 1.0

log = logging.getLogger(__name__)


class Eraser(Part):
    def __init__(self, context: Context, partitions: Mapping[str, int], host: ShardHost) -> None:
        super().__init__()
        topics = self._topics = context.topics
        self._app, self._broker, self._host = context.app, context.broker, host
        self._request_partitions = partitions[topics.requests]

    async def on_start(self) -> None:
        self.add_future(self._erase_forever())

    async def _erase_forever(self) -> None:
        while not self.should_stop:
            wait_s = self._topics.erase_period / _ROUNDS_PER_PERIOD
            await self.sleep(wait_s if await self._erase() else _RETRY_S)

    async def _erase(self) -> bool:
        if not (saved := self._host.saved_offsets()):
            return False
        if 0 in saved:
            # Kafka closes a segment only when a record comes, and never removes the open one.
            shares = range(self._request_partitions)
            await deliver(self._app, (Record(self._topics.requests, b"", None, n) for n in shares))
        try:
            await asyncio.to_thread(trim, self._broker, self._topics, saved)
        except BrokerUnreachableError as error:
            log.warning("Could not trim the internal topics: %s", error)
            return False
        return True
