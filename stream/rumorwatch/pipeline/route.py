"""Finding each post's cascade, when a post may name only its parent and come in any order.

Every id has one owning shard, which knows whether that post has arrived and what it hangs from.

    Arrive   the post's owner drops a repeat, and sends the post to its ancestor's owner
    Join     there it lands if the ancestor heads a cascade, climbs on if the ancestor is a
             response, and waits under the ancestor's id if that has not arrived
    Climbed  the post's owner learns a shortcut; as all take them, n levels need log n trips
    Landed   the owner of a post that others waited for sends them after it

Posts that wait too long for an ancestor that has not arrived are adopted: they become a cascade
with no source, under that ancestor's id. If it then arrives as a response, they go back to waiting
and follow it when it lands. A post that climbs and climbs stops, and waits where it is. A Probe
then finds its cascade, or else a cycle, whose lowest id heads the cascade.

An edit is routed as a response to its post. A delete is remembered by the post's owner, which
blanks the post if it comes later; once the post is here, a notice follows it like a response.
"""

from collections import Counter
from collections.abc import Iterable

import msgspec

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import AMENDMENTS, Post
from rumorwatch.pipeline.chores import SLICE, DeletePostsOf, DropShelf, News, TellPosts
from rumorwatch.pipeline.lifecycle import Standing
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import (
    Arrive,
    Climbed,
    DeleteAccount,
    Forget,
    Join,
    Landed,
    Probe,
)
from rumorwatch.pipeline.nodes import Node, amended_prefix, decode_post
from rumorwatch.pipeline.shelves import Shelf
from rumorwatch.pipeline.state import ShardState

MAX_CYCLE_POSTS = 1000
_MAX_CLIMB = 64

_decode_mark = msgspec.msgpack.Decoder(bool).decode


class Router:
    def __init__(self, state: ShardState, mailbox: Mailbox) -> None:
        self._state, self._node = state, state.node
        self._mailbox, self._send = mailbox, mailbox.send
        self.sent_ms = 0
        """When the mail in hand was sent."""
        self.touched: dict[str, Node] = {}
        """Nodes whose cascade or timer has changed, for the caller to review and clear."""
        self.reworded: set[str] = set()
        """Those of them that have had a look, and whose source may have changed."""
        self.merged: list[tuple[str, Standing, Cascade, str]] = []
        """Cascades that had a look and have joined another, named last. Clear it likewise."""
        self.new_sources: list[Post] = []
        """Those that have come in the mail in hand. Clear it likewise."""
        self.accepted = 0
        self.amended: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()

    def arrive(self, message: Arrive) -> None:
        post, arrived_ms = message.post, message.arrived_ms
        post_id, node = post.id, self._node(post.id)
        own = node.cascade
        if post.kind == "delete":
            self._delete(post_id, node, arrived_ms)
        elif node.above is not None or (own is not None and own.source is not None):
            self.ignored["duplicate"] += 1
        elif own is None and node.standing is not None:
            self.ignored["expired"] += 1
        else:
            if post.kind == "edit":
                node.is_edit = True
                self.amended["edit"] += 1
            else:
                self.accepted += 1
            if type(post.author) is int:
                self._note_author(post.author, post, node, arrived_ms)
            if node.deleted_at is not None:
                post.text = ""
            if ancestor_id := post.root_id or post.parent_id:
                node.above = ancestor_id
                self._state.changed[post_id] = node
                if node.standing is not None:
                    node.standing.on("head_is_a_reply")
                    node.standing.opened = self._state.clock.time_of(arrived_ms, self.sent_ms)
                    self.touched[post_id] = node
                self._send(ancestor_id, Join(ancestor_id, post, arrived_ms, own is not None))
                if node.deleted_at is not None:
                    self.join(Join(post_id, _notice(post_id), arrived_ms, False))
            else:
                standing = self._place(post_id, node, post, arrived_ms)
                self.new_sources.append(post)
                if own is None:  # the commonest case, in which nobody is to be told
                    standing.on("adopted")
                else:
                    standing.on("source_came")
                    self._adopt(post_id, node)

    def join(self, message: Join) -> None:
        here, post = message.ancestor_id, message.post
        node = self._node(here)
        standing, above = node.standing, node.above
        if standing and (standing.stage == "expired" or (above is None and node.cascade is None)):
            self.ignored["expired"] += 1
            self._send(post.id, Forget(post.id))
            return
        if (
            above is not None
            and message.hops < _MAX_CLIMB
            and (
                standing is None
                or standing.stage == "joined"
                # An amendment stays with waiting posts, since its own may be among them.
                or (standing.stage == "waiting" and post.kind not in AMENDMENTS)
            )
        ):
            if not node.is_edit:
                above = node.shortcut or above
            elif post.kind in AMENDMENTS and post.parent_id == here:
                post.parent_id = above
            if message.hops:
                self._send(post.id, Climbed(post.id, above))
            message.ancestor_id, message.hops = above, message.hops + 1
            self._send(above, message)
            return
        if self._place(here, node, post, message.arrived_ms).stage != "waiting" and message.awaited:
            self._send(post.id, Landed(post.id, here))

    def climbed(self, message: Climbed) -> None:
        node = self._node(message.post_id)
        if node.above is not None and (node.shortcut or node.above) != message.ancestor_id:
            node.shortcut = message.ancestor_id
            self._state.changed[message.post_id] = node

    def landed(self, message: Landed) -> None:
        post_id, cascade_id = message.post_id, message.cascade_id
        self.climbed(Climbed(post_id, cascade_id))
        node = self._node(post_id)
        standing, followers = node.standing, node.cascade
        if node.above is None or not standing or not followers or standing.stage != "waiting":
            return
        if post_id == cascade_id:
            self._adopt(post_id, node)
            return
        standing.on("head_landed")
        self._tell_posts("moved", followers, cascade_id, standing.arrived_ms)
        self._end(post_id, node)
        if standing.revision:
            self.merged.append((post_id, standing, followers, cascade_id))

    def forget(self, message: Forget) -> None:
        post_id, node = message.post_id, self._node(message.post_id)
        if node.above is not None:
            node.above, node.shortcut, node.is_edit = None, None, False
            self._forget_author(post_id, node)
            self._state.changed[post_id] = node

    def probe(self, message: Probe) -> None:
        here, origin_id, hops = message.ancestor_id, message.origin_id, message.hops
        node, lowest_id = self._node(here), min(here, message.lowest_id or origin_id)
        stage = node.standing.stage if node.standing else None
        if stage == "expired" or hops > MAX_CYCLE_POSTS:
            return
        if message.second_lap:  # from the lowest id, which heads the cascade, round to itself
            if node.above and (here != origin_id or not hops):
                if not hops:
                    self._open(here, node, self._state.clock.now)
                self.landed(Landed(here, origin_id))
                self._send(node.above, Probe(node.above, origin_id, hops + 1, second_lap=True))
        elif stage not in (None, "waiting", "joined"):
            self._send(origin_id, Landed(origin_id, here))
        elif here == origin_id:
            self._send(lowest_id, Probe(lowest_id, lowest_id, 0, second_lap=True))
        # Of several probes on one path, that of the lowest id does for all.
        elif node.above and not (stage == "waiting" and here < origin_id):
            self._send(node.above, Probe(node.above, origin_id, hops + 1, lowest_id))

    def delete_account(self, message: DeleteAccount) -> None:
        state, mark_id = self._state, _account_mark(message.author)
        mark = self.touched[mark_id] = self._node(mark_id)
        mark.deleted_at = state.clock.time_of(message.arrived_ms, self.sent_ms)
        mark.deleted_through_ms = max(mark.deleted_through_ms, message.through_ms)
        state.head.has_deleted_accounts = True
        if self._mailbox.is_home(mark_id):
            self.amended["delete_account"] += 1
        state.add_chore(DeletePostsOf("", message.author, message.arrived_ms))

    def stop_waiting(self, ancestor_id: str, node: Node, give_up: bool) -> None:
        """Adopt the posts if their ancestor never came; if it did, find out where it leads."""
        if node.above is None or give_up:
            self._adopt(ancestor_id, node)
        elif node.standing:
            node.standing.opened = self._state.clock.now
            self._send(node.above, Probe(node.above, ancestor_id, 1))

    def expire(self, cascade_id: str, node: Node) -> None:
        if node.standing and node.cascade:
            node.standing.on("aged_out")
            self._tell_posts("expired", node.cascade, cascade_id, 0)
            self._forget_author(cascade_id, node)
            self._end(cascade_id, node)

    def tell_shelved_posts(self, chore: TellPosts) -> list[str]:
        """Does a slice of the chore, and returns its keys, as the next two do."""
        shelf = self._state.shelves.open(chore.shelf, decode_post)
        some = dict(shelf.some_after(chore.after, SLICE))
        self._tell(chore.news, some.values(), chore.cascade_id, chore.arrived_ms)
        if chore.news != "landed":
            for post_id in some:
                del shelf[post_id]
        return list(some)

    def drop_shelf(self, chore: DropShelf) -> list[str]:
        shelf = self._state.shelves.open(chore.shelf, bytes)
        keys = [key for key, _ in shelf.some_after(chore.after, SLICE)]
        for key in keys:
            del shelf[key]
        return keys

    def delete_posts(self, chore: DeletePostsOf) -> list[str]:
        keys = [key for key, _ in self._posts_of(chore.author).some_after(chore.after, SLICE)]
        for post_id in keys:
            if (node := self._node(post_id)).deleted_at is None:
                self._delete(post_id, node, chore.arrived_ms)
            self._forget_author(post_id, node)
        return keys

    def _delete(self, post_id: str, node: Node, arrived_ms: int) -> None:
        if node.deleted_at is not None:
            self.ignored["duplicate"] += 1
            return
        self.amended["delete"] += 1
        node.deleted_at = self._state.clock.time_of(arrived_ms, self.sent_ms)
        self.touched[post_id] = node
        if node.above is not None or node.cascade is not None:
            self.join(Join(post_id, _notice(post_id), arrived_ms, False))

    def _note_author(self, author: int, post: Post, node: Node, arrived_ms: int) -> None:
        post.author = None
        mark = self._node(_account_mark(author)) if self._state.head.has_deleted_accounts else None
        if mark and mark.deleted_at is not None and post.created_ms <= mark.deleted_through_ms:
            if node.deleted_at is None:
                self._delete(post.id, node, arrived_ms)
        else:
            node.author = author
            self._posts_of(author)[post.id] = True

    def _forget_author(self, post_id: str, node: Node) -> None:
        if node.author is not None:
            del self._posts_of(node.author)[post_id]
            node.author = None
            self._state.changed[post_id] = node

    def _posts_of(self, author: int) -> Shelf[bool]:
        return self._state.shelves.open(b"a" + author.to_bytes(8), _decode_mark)

    def _open(self, cascade_id: str, node: Node, time: float) -> tuple[Standing, Cascade]:
        """The node's posts, which begin to wait now if it had none."""
        standing = node.standing = node.standing or Standing("waiting", time, time)
        if (cascade := node.cascade) is None:
            cascade = node.cascade = Cascade()
            if standing.stage != "waiting":
                standing.on("posts_parked")
                standing.opened = time
            self._state.head.cascades += 1
            self.touched[cascade_id] = node
            if node.deleted_at is not None:
                cascade.add(_notice(cascade_id))
        return standing, cascade

    def _place(self, cascade_id: str, node: Node, post: Post, arrived_ms: int) -> Standing:
        state, standing, cascade = self._state, node.standing, node.cascade
        time = state.clock.time_of(arrived_ms, self.sent_ms)
        if standing is None or cascade is None:
            standing, cascade = self._open(cascade_id, node, time)
        if state.add_post(cascade, post):
            if time > standing.active:
                standing.active = time
            if arrived_ms > standing.arrived_ms:
                standing.arrived_ms = arrived_ms
            self.touched[cascade_id] = node
            if standing.revision:
                standing.on("revived")
                if post.id == cascade_id or post.kind in AMENDMENTS:
                    self.reworded.add(cascade_id)
        return standing

    def _adopt(self, cascade_id: str, node: Node) -> None:
        if node.standing and node.cascade and node.standing.stage == "waiting":
            node.standing.on("adopted")
            self.touched[cascade_id] = node
            self._tell_posts("landed", node.cascade, cascade_id, 0)

    def _end(self, cascade_id: str, node: Node) -> None:
        """Only a cascade that had looks leaves a trace."""
        node.cascade = None
        if node.standing and not node.standing.revision:
            node.standing = None
        self._state.head.cascades -= 1
        self.touched[cascade_id] = node
        if node.standing:
            self.reworded.add(cascade_id)

    def _tell_posts(self, news: News, cascade: Cascade, cascade_id: str, arrived_ms: int) -> None:
        if isinstance(posts := cascade.posts, Shelf):
            self._state.add_chore(TellPosts("", news, posts.prefix, cascade_id, arrived_ms))
            if cascade.amendments and news != "landed":
                self._state.add_chore(DropShelf("", amended_prefix(posts.prefix)))
        else:
            self._tell(news, posts.values(), cascade_id, arrived_ms)

    def _tell(self, news: News, posts: Iterable[Post], cascade_id: str, arrived_ms: int) -> None:
        for post in posts:
            if news == "moved":
                self._send(cascade_id, Join(cascade_id, post, arrived_ms))
            elif post.ancestor_id is not None:
                told = Landed(post.id, cascade_id) if news == "landed" else Forget(post.id)
                self._send(post.id, told)


def _notice(post_id: str) -> Post:
    """Decoders refuse an id with a NUL, so no post has this one."""
    return Post(f"{post_id}\0", 0, "delete", post_id)


def _account_mark(author: int) -> str:
    return f"\0{author:x}"
