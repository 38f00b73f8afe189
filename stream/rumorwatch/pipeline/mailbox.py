"""Outgoing messages, sorted by the shard that owns each id."""

from collections import deque
from zlib import crc32

from rumorwatch.pipeline.messages import Message


def owner_of(post_id: str, shards: int) -> int:
    return crc32(post_id.encode()) % shards


def relater_of(shards: int) -> int:
    """Not the timekeeper, where there is another."""
    return min(1, shards - 1)


class Mailbox:
    def __init__(self, shards: int, home: int | None = None) -> None:
        self.shards = shards
        self.local: deque[Message] = deque()
        """What the `home` shard sent to itself, which need not leave the process."""
        self._home = home
        self._outgoing: list[list[Message]] = [[] for _ in range(shards)]
        self._appends = [
            (self.local if shard == home else messages).append
            for shard, messages in enumerate(self._outgoing)
        ]

    def send(self, post_id: str, message: Message) -> None:
        self._appends[owner_of(post_id, self.shards)](message)

    def send_to_shard(self, shard: int, message: Message) -> None:
        """It goes out even to the home shard, so that it waits its turn like the others."""
        self._outgoing[shard].append(message)

    def send_to_relater(self, message: Message) -> None:
        self._appends[relater_of(self.shards)](message)

    def is_home(self, post_id: str) -> bool:
        return owner_of(post_id, self.shards) == self._home

    def broadcast(self, message: Message) -> None:
        for shard in range(self.shards):
            self.send_to_shard(shard, message)

    def take(self) -> list[list[Message]]:
        outgoing = [messages.copy() for messages in self._outgoing]
        for messages in self._outgoing:
            messages.clear()
        return outgoing
