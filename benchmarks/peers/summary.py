"""As much of a cascade as our checkpoints need, so that the peers fire the same looks."""

import msgspec

from rumornet.cascade.checkpoints import DEFAULT_MIN_POSTS, Progress
from rumornet.cascade.post import Post


class Summary(msgspec.Struct, array_like=True):
    source: Post
    size: int = 1
    retweets: int = 0
    age_ms: int = 0
    progress: Progress = Progress()

    def add(self, post, checkpoints):
        """Whether a look is due."""
        self.size += 1
        self.retweets += post.kind == "retweet"
        self.age_ms = max(self.age_ms, post.created_ms - self.source.created_ms)
        if due := self.size >= DEFAULT_MIN_POSTS and checkpoints.advance(self, self.progress):
            self.progress = due[1]
        return bool(due)
