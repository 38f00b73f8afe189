"""Made-up cascades. Every place, person and event in them is invented."""

import random
from datetime import UTC, datetime

from rumornet.cascade.post import Post

_START_MS = round(datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp() * 1000)
_SPAN_MS = 20 * 60_000

# A hoax draws belief and jokes as well as doubt.
_WATER_REPLIES = (
    "I work at the water board and this is simply not true",
    "The council has already said that this is a hoax",
    "Which test found that? Got a link to it?",
    "Total rubbish, the results are published every month",
    "Explains the taste. Passing this to my mum",
    "bottled water it is then",
)
_SINGER_REPLIES = (
    "He posted a video ten minutes ago, he is very much alive",
    "This is a death hoax, same as the one last spring",
    "Has anyone seen this on an actual news site?",
    "His label says the story is false",
    "Heartbroken. His songs got me through school",
    "oh no, is this for real??",
)
_SHARK_REPLIES = (
    "never going outside again",
    "that is terrifying, stay indoors folks",
    "He's only looking for the fish market",
    "Who took this? Is it really from today?",
    "showing this to everyone at work",
)
_WORRY = (
    "thinking of everyone down there",
    "my sister works near there",
    "hearing sirens now",
    "Trains are being held outside the station",
    "hope nobody is hurt",
)
_CHAT = (
    "lovely, thanks for sharing",
    "this made my morning",
    "great read",
    "we'll be there",
    "about time!",
)
_STORIES = (
    (
        *("tap-water", 140, _WATER_REPLIES),
        "Marrowby tap water is laced with a chemical that causes cancer, and they hid the tests",
    ),
    ("library", 60, _CHAT, "Why we love libraries: our readers on the books that changed them"),
    (
        "station",
        220,
        _WORRY,
        "Police have closed Port Ansel station and ask people to avoid the area",
    ),
    ("marathon", 45, _CHAT, "Congratulations to everyone who ran the Lindow marathon. Thank you!"),
    (
        "singer",
        180,
        _SINGER_REPLIES,
        "BREAKING: singer Odo Vantry has been found dead in his hotel room",
    ),
    ("budget", 12, _CHAT, "Five things to know about this week's Tessaly budget debate"),
    (
        "shark",
        90,
        _SHARK_REPLIES,
        "Look what is swimming down our flooded street in Old Quay. A shark!",
    ),
)

FACT_CHECK = {
    "cascade_id": "made-up-shark",
    "label": "false",
    "reference": "https://example.org/made-up-checks/shark",
}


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
