"""Made-up cascades. Every place, person and event in them is invented."""

import random
from datetime import UTC, datetime

from rumornet.cascade.post import Post

_START_MS = round(datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp() * 1000)
_SPAN_MS = 20 * 60_000

_DOUBTS = (
    "source?",
    "is this confirmed anywhere",
    "I can't find this on any news site",
    "this sounds fake",
    "oh no, is this real??",
    "the same story went round last year",
)
_WORRY = (
    "stay safe everyone",
    "any word from the police?",
    "my sister works near there",
    "hearing sirens now",
    "please wait for an official statement",
)
_CHAT = (
    "lovely, thanks for sharing",
    "well deserved",
    "great read",
    "we'll be there",
    "about time!",
)
_STORIES = (
    ("tap-water", 140, _DOUBTS, "Tap water in Marrowby turns your teeth green, and they hid it!"),
    ("library", 60, _CHAT, "Why we love libraries: our readers on the books that changed them"),
    ("station", 220, _WORRY, "BREAKING: reports of a gunman at Port Ansel station, say witnesses"),
    ("marathon", 45, _CHAT, "Congratulations to everyone who ran the Lindow marathon. Thank you!"),
    ("singer", 180, _DOUBTS, "R.I.P. singer Odo Vantry, reportedly found dead in his hotel room"),
    ("budget", 12, _CHAT, "Five things to know about this week's Tessaly budget debate"),
    ("shark", 90, _DOUBTS, "Photo shows a shark swimming down a flooded street in Old Quay"),
)


def made_up_cascades() -> list[list[Post]]:
    """The same each time. Each is its source, then its responses in time order."""
    draw = random.Random(0)
    cascades: list[list[Post]] = []
    for name, size, replies, text in _STORIES:
        posts = [Post(f"made-up-{name}", _START_MS + len(cascades) * 60_000, text=text)]
        delays = sorted(round(_SPAN_MS * draw.random() ** 2.5) + 2000 for _ in range(size - 1))
        for index, delay in enumerate(delays, 1):
            parent = posts[0] if draw.random() < 0.7 else draw.choice(posts)
            post_id, created_ms = f"{posts[0].id}-{index}", posts[0].created_ms + delay
            if size < 20 or draw.random() < 0.12:
                posts.append(Post(post_id, created_ms, "reply", parent.id, draw.choice(replies)))
            else:
                posts.append(Post(post_id, created_ms, "retweet", parent.id))
        cascades.append(posts)
    return cascades
