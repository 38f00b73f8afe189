"""Where a decoded post becomes mail. No account's id gets past here: only a keyed hash of it."""

import math
from hashlib import blake2b

from rumornet.cascade.post import Post
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Arrive, DeleteAccount


class Entrance:
    def __init__(self, mailbox: Mailbox, key: bytes) -> None:
        self._mailbox, self._send = mailbox, mailbox.send
        self._keyed = blake2b(digest_size=8, key=key)

    def admit(self, post: Post, arrived_ms: int) -> None:
        kind = post.kind
        if kind == "delete_account":
            through_ms = post.created_ms if post.dated else math.inf
            self._mailbox.broadcast(DeleteAccount(self._hashed(post.id), through_ms, arrived_ms))
            return
        if isinstance(post.author, str):  # a repost has no text to erase
            post.author = None if kind == "retweet" else self._hashed(post.author)
        self._send(post.id, Arrive(post, arrived_ms))

    def _hashed(self, account_id: str) -> int:
        digest = self._keyed.copy()
        digest.update(account_id.encode())
        return int.from_bytes(digest.digest())
