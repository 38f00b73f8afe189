"""What a cascade's owner tells the relater of its source, apart from its looks."""

from zlib import crc32

from rumornet.cascade.post import Post
from rumornet.matching.near_copies import copy_keys
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Grown, Sighted, Worded
from rumorwatch.pipeline.nodes import Node
from rumorwatch.pipeline.state import ShardState

_UNTOLD = -1
_SIGHTINGS_PER_MESSAGE = 250


class SourceNews:
    def __init__(self, state: ShardState, mailbox: Mailbox) -> None:
        self._state, self._send = state, mailbox.send_to_relater

    def start_telling_wording(self, cascade_id: str, node: Node) -> None:
        node.told_wording = _UNTOLD
        self.tell_wording(cascade_id, node)

    def tell_wording(self, cascade_id: str, node: Node) -> None:
        """If it has changed. The node outlives its cascade, so that a late delete is told too."""
        if node.deleted_at is not None:
            text = ""
        elif node.cascade and node.cascade.source:
            text = node.cascade.source.text
        else:
            return
        if (hashed := crc32(text.encode())) != node.told_wording:
            node.told_wording = hashed
            self._send(Worded(cascade_id, self._state.next_serial(), text))

    def tell_size(self, cascade_id: str, node: Node, enough: int) -> None:
        """Of a cascade that has near-copies, until they are known to be enough together."""
        if (standing := node.standing) and node.cascade and standing.copies < enough - 1:
            posts = min(node.cascade.size, enough)
            if posts > standing.told_posts:
                standing.told_posts = posts
                self._send(Grown(cascade_id, posts))

    def send_sightings(self, sources: list[Post]) -> None:
        """Takes them from the list. They go together, since a message each would cost too much."""
        keyed = [(post.id, keys) for post in sources if (keys := copy_keys(post.text))]
        sources.clear()
        for start in range(0, len(keyed), _SIGHTINGS_PER_MESSAGE):
            some = dict(keyed[start : start + _SIGHTINGS_PER_MESSAGE])
            self._send(Sighted(list(some), list(some.values())))
