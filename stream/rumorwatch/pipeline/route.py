"""Finding each post's cascade, when a post may name only its parent and come in any order.

Every id has one owning shard, which knows whether that post has arrived and where it landed.

    Arrive  the post's owner drops a repeat, and sends the post to its ancestor's owner
    Join    there it lands if the ancestor heads a cascade, is passed on if the ancestor has
            landed, and otherwise waits under the ancestor's id
    Landed  the post's owner learns its cascade, and sends on whatever waited for the post

So a post costs a few messages however deep it lies. Posts that wait too long for an ancestor that
has not arrived are adopted: they become a cascade with no source, under that ancestor's id. If it
then arrives as a response, they go back to waiting and follow it when it lands. Posts that wait
for one another are a cycle, which a Probe finds; its lowest id then heads the cascade.

An edit is routed as a response to its post. A delete is remembered by the post's owner, which
blanks the post if it comes later; once the post is here, a notice follows it like a response.
"""

from collections import Counter

from rumornet.cascade.post import Post
from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Arrive, Forget, Join, Landed, Probe
from rumorwatch.pipeline.state import ShardState, Standing, Watched

MAX_CYCLE_POSTS = 1000


class Router:
    def __init__(self, state: ShardState, mailbox: Mailbox) -> None:
        self._state = state
        self._send = mailbox.send
        self.touched: dict[str, Watched] = {}
        """Cascades that changed, for the caller to review and clear."""
        self.reworded: set[str] = set()
        """Those of them that have had a look and whose texts changed."""
        self.gone: list[str] = []
        """Deleted posts and expired cascades, for the caller to review and clear."""
        self.accepted = 0
        self.amended: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()

    def arrive(self, message: Arrive) -> None:
        state, post = self._state, message.post
        post_id, own = post.id, state.cascades.get(post.id)
        if post.kind == "delete":
            self._delete(post_id, message.arrived_ms)
        elif post_id in state.links or (own is not None and own.source is not None):
            self.ignored["duplicate"] += 1
        elif post_id in state.expired:
            self.ignored["expired"] += 1
        else:
            if post.kind == "edit":
                self.amended["edit"] += 1
            else:
                self.accepted += 1
            if deleted := post_id in state.deleted:
                post.text = ""
            if ancestor_id := post.root_id or post.parent_id:
                state.links[post_id] = ancestor_id
                state.pending.add(post_id)
                state.changed_links.add(post_id)
                if own is not None:
                    own.standing.waiting = True
                    own.standing.opened = state.clock.now
                    self.touched[post_id] = own
                self._send(ancestor_id, Join(ancestor_id, post, message.arrived_ms))
                if deleted:
                    self.join(Join(post_id, _notice(post_id), message.arrived_ms))
            else:
                cascade = self._place(post_id, post, message.arrived_ms)
                cascade.standing.looked_at = False  # abstaining for want of it was no verdict
                self._adopt(post_id, cascade)

    def join(self, message: Join) -> None:
        state, ancestor_id, post = self._state, message.ancestor_id, message.post
        if ancestor_id not in state.cascades:
            if ancestor_id in state.expired:
                self.ignored["expired"] += 1
                self._send(post.id, Forget(post.id))
                return
            cascade_id = state.links.get(ancestor_id)
            if cascade_id is not None and ancestor_id not in state.pending:
                self._send(cascade_id, Join(cascade_id, post, message.arrived_ms))
                return
        if not self._place(ancestor_id, post, message.arrived_ms).standing.waiting:
            self._send(post.id, Landed(post.id, ancestor_id))

    def landed(self, message: Landed) -> None:
        state, post_id, cascade_id = self._state, message.post_id, message.cascade_id
        if post_id not in state.links:
            return
        state.links[post_id] = cascade_id
        state.pending.discard(post_id)
        state.changed_links.add(post_id)
        if post_id != cascade_id and (followers := state.cascades.pop(post_id, None)):
            state.changed_cascades.add(post_id)
            self.touched.pop(post_id, None)
            self.reworded.discard(post_id)
            for post in followers.posts.values():
                self._send(cascade_id, Join(cascade_id, post, followers.standing.arrived_ms))

    def forget(self, message: Forget) -> None:
        self._state.links.pop(message.post_id, None)
        self._state.pending.discard(message.post_id)
        self._state.changed_links.add(message.post_id)

    def probe(self, message: Probe) -> None:
        state, here, origin_id = self._state, message.ancestor_id, message.origin_id
        cascade, above = state.cascades.get(here), state.links.get(here)
        if above is None or (cascade is not None and not cascade.standing.waiting):
            return
        if here == origin_id:
            if cascade is not None:
                self._adopt(here, cascade)
        elif message.hops < MAX_CYCLE_POSTS and (origin_id < here or here not in state.pending):
            self._send(above, Probe(above, origin_id, message.hops + 1))

    def stop_waiting(self, ancestor_id: str, cascade: Watched) -> None:
        """Adopt the posts if their ancestor never came; if it did, look for a cycle."""
        above = self._state.links.get(ancestor_id)
        if above is None:
            self._adopt(ancestor_id, cascade)
        else:
            cascade.standing.opened = self._state.clock.now
            self.touched[ancestor_id] = cascade
            self._send(above, Probe(above, ancestor_id, 1))

    def expire(self, cascade_id: str) -> None:
        state = self._state
        cascade = state.cascades.pop(cascade_id)
        state.changed_cascades.add(cascade_id)
        if cascade.standing.revision:
            state.expired.note(cascade_id, state.clock.now)
            self.gone.append(cascade_id)
        for post in cascade.posts.values():
            if post is not cascade.source:
                self._send(post.id, Forget(post.id))

    def _delete(self, post_id: str, arrived_ms: int) -> None:
        state = self._state
        if post_id in state.deleted:
            self.ignored["duplicate"] += 1
            return
        self.amended["delete"] += 1
        state.deleted.note(post_id, state.clock.now)
        self.gone.append(post_id)
        if post_id in state.links or post_id in state.cascades:
            self.join(Join(post_id, _notice(post_id), arrived_ms))

    def _place(self, cascade_id: str, post: Post, arrived_ms: int) -> Watched:
        state = self._state
        cascade = state.cascades.get(cascade_id)
        if cascade is None:
            cascade = Watched(Standing(state.clock.now, state.clock.now))
            state.cascades[cascade_id] = cascade
            if cascade_id in state.deleted:
                cascade.add(_notice(cascade_id))
                self.touched[cascade_id] = cascade
        if cascade.add(post):
            standing = cascade.standing
            standing.active = state.clock.now
            standing.closed = False
            if arrived_ms > standing.arrived_ms:
                standing.arrived_ms = arrived_ms
            self.touched[cascade_id] = cascade
            if standing.revision and post.kind != "retweet":
                self.reworded.add(cascade_id)
        return cascade

    def _adopt(self, cascade_id: str, cascade: Watched) -> None:
        if cascade.standing.waiting:
            cascade.standing.waiting = False
            self.touched[cascade_id] = cascade
            for post in cascade.posts.values():
                if post is not cascade.source:
                    self._send(post.id, Landed(post.id, cascade_id))


def _notice(post_id: str) -> Post:
    """Decoders refuse an id with a NUL, so no post has this one."""
    return Post(f"{post_id}\0", 0, "delete", post_id)
