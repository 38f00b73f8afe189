"""Erasing what was deleted from the internal topics and the disk, on a timer."""

import asyncio
import logging
from collections.abc import Mapping

from rumornet.text.plain import plain
from rumorwatch.errors import BrokerUnreachableError
from rumorwatch.kafka.delivery import Record, deliver
from rumorwatch.kafka.trimming import trim
from rumorwatch.storage.disk import Disk
from rumorwatch.worker.part import Context, Part
from rumorwatch.worker.shard_host import ShardHost

_ROUNDS_PER_PERIOD = 4
_LONGEST_WAIT_S = 60.0  # so that a worker that is restarted often still erases

log = logging.getLogger(__name__)


class Eraser(Part):
    def __init__(
        self, context: Context, partitions: Mapping[str, int], host: ShardHost, disk: Disk
    ) -> None:
        super().__init__()
        topics = self._topics = context.topics
        self._app, self._broker, self._host, self._disk = context.app, context.broker, host, disk
        self._request_partitions = partitions[topics.requests]
        self._wait_s = min(topics.erase_period / _ROUNDS_PER_PERIOD, _LONGEST_WAIT_S)

    async def on_start(self) -> None:
        self.add_future(self._trim_forever())
        self.add_future(self._purge_forever())

    async def _trim_forever(self) -> None:
        while not self.should_stop:
            await self.sleep(self._wait_s if await self._trim() else 1)

    async def _trim(self) -> bool:
        hosted = self._host.shards.hosted
        if not (saved := {partition: each.journal.mark for partition, each in hosted.items()}):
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

    async def _purge_forever(self) -> None:
        while not self.should_stop:
            await self.sleep(self._wait_s)
            plain.cache_clear()  # sources go through it when the relater matches them
            self._host.clear_other_shards()
            await asyncio.to_thread(self._disk.purge, self._topics.erase_period)
