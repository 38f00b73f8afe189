"""Outgoing messages, sorted by the shard that owns each id."""

from collections import deque
from zlib import crc32

from rumorwatch.pipeline.messages import Message


class Mailbox:
    def __init__(self, shards: int, home: int | None = None) -> None:
        self.shards = shards
        self.local: deque[Message] = deque()
        """What the `home` shard sent to itself, which need not leave the process."""
        self._home = home
        self._outgoing: list[list[Message]] = [[] for _ in range(shards)]

    def send(self, post_id: str, message: Message) -> None:
        owner = crc32(post_id.encode()) % self.shards
        if owner == self._home:
            self.local.append(message)
        else:
            self._outgoing[owner].append(message)

    def broadcast(self, message: Message) -> None:
        """The home shard's copy goes out too, so that it waits its turn like the others."""
        for messages in self._outgoing:
            messages.append(message)

    def take(self) -> list[list[Message]]:
        outgoing, self._outgoing = self._outgoing, [[] for _ in range(self.shards)]
        return outgoing
