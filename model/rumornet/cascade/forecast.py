"""A cascade's final size, forecast from what has been seen of it."""

from bisect import bisect_right

import msgspec

from rumornet.cascade.graph import Cascade


class SizeForecast(msgspec.Struct, frozen=True):
    """A learnt model flattened to a table, because it is asked after every post.

    `growth[retweet share][posts][age]` is the median of final size over present size. Each axis
    has one more cell than it has edges.
    """

    retweet_share_edges: list[float]
    posts_edges: list[float]
    age_ms_edges: list[float]
    growth: list[list[list[float]]]

    def final_size(self, cascade: Cascade) -> int:
        posts = cascade.size
        by_posts = self.growth[bisect_right(self.retweet_share_edges, cascade.retweets / posts)]
        by_age = by_posts[bisect_right(self.posts_edges, posts)]
        return round(posts * by_age[bisect_right(self.age_ms_edges, cascade.age_ms)]) or 1
