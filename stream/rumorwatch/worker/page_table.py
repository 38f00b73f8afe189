"""The Faust table that holds every shard's journal."""

from collections.abc import Awaitable, Callable, Mapping

import faust

from rumorwatch.kafka.delivery import Record, deliver
from rumorwatch.storage.journal import PREFIX_BYTES, Step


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

    def take_recovered(self) -> dict[int, dict[bytes, bytes]]:
        """For each partition that we own, the pages that Faust has just read.

        Those are all of a partition that is new to us, and otherwise what was written since the
        last recovery. The table does not keep them: they would double a worker's memory.
        """
        owned = self._app.tables.recovery.active_tps  # type: ignore[attr-defined]
        pages: dict[int, dict[bytes, bytes]] = {tp.partition: {} for tp in owned}
        for key, value in self._table.data.items():
            if value and (partition := int.from_bytes(key[:PREFIX_BYTES])) in pages:
                pages[partition][key[PREFIX_BYTES:]] = value
        self._table.data.clear()
        return pages

    async def save(self, steps: Mapping[int, Step]) -> None:
        await self._write({partition: step.pages for partition, step in steps.items()})
        await self._write({partition: step.commit for partition, step in steps.items()})
        await self._write({p: dict.fromkeys(step.obsolete) for p, step in steps.items()})

    async def _write(self, changes: Mapping[int, Mapping[bytes, bytes | None]]) -> None:
        # `table[key] = value` only queues a changelog record, and hides a failed delivery.
        records = [
            Record(self.topic, value, partition.to_bytes(PREFIX_BYTES) + key, partition)
            for partition, pages in changes.items()
            for key, value in pages.items()
        ]
        await deliver(self._app, records)
