"""The Faust table that holds every shard's journal."""

from collections.abc import Awaitable, Callable, Iterable, Mapping

import faust

from rumorwatch.kafka.delivery import Record, deliver
from rumorwatch.kafka.journal import Step

_PREFIX_BYTES = 4


class PageTable:
    """A key starts with its partition, because a Faust table does not keep partitions apart."""

    def __init__(
        self, app: faust.App, partitions: int, on_recover: Callable[[], Awaitable[None]]
    ) -> None:
        self._app = app
        self._table = app.Table(
            "state", key_type=bytes, value_type=bytes, partitions=partitions, on_recover=on_recover
        )
        self.topic: str = self._table.changelog_topic.get_topic_name()

    def by_partition(self, owned: Iterable[int]) -> dict[int, dict[bytes, bytes]]:
        """The pages of the owned partitions. Those of the others are dropped from memory."""
        pages: dict[int, dict[bytes, bytes]] = {partition: {} for partition in owned}
        for key, value in list(self._table.data.items()):
            partition = int.from_bytes(key[:_PREFIX_BYTES])
            if partition in pages and value:
                pages[partition][key[_PREFIX_BYTES:]] = value
            else:
                del self._table.data[key]
        return pages

    async def save(self, steps: Mapping[int, Step]) -> None:
        await self._write({partition: step.pages for partition, step in steps.items()})
        await self._write({partition: step.commit for partition, step in steps.items()})
        await self._write({p: dict.fromkeys(step.obsolete) for p, step in steps.items()})

    async def _write(self, changes: Mapping[int, Mapping[bytes, bytes | None]]) -> None:
        # `table[key] = value` only queues a changelog record, and hides a failed delivery.
        records = [
            Record(self.topic, value, partition.to_bytes(_PREFIX_BYTES) + key, partition)
            for partition, pages in changes.items()
            for key, value in pages.items()
        ]
        await deliver(self._app, records)
        for record in records:
            if record.value is None:
                self._table.data.pop(record.key, None)
            else:
                self._table.data[record.key] = record.value
