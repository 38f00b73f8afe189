"""An endless made-up stream with Bluesky's shape: its ids, authors, lengths of text and mix."""

import random
import string
from itertools import accumulate, count

import msgspec

BLOCK = 200_000
_THIS_BLOCK, _OLDER_BLOCK = "@@@@", "####"
_BASE32 = "234567" + string.ascii_lowercase


def _block(draw):
    """Half are sources, a quarter reposts and a quarter replies. Popular posts draw more."""
    words = [
        "".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(30_000)
    ]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    targets, events = [], []
    for number in range(BLOCK):
        author = "did:plc:" + "".join(draw.choices(_BASE32, k=20)) + _THIS_BLOCK
        kind = draw.choice(["post", "post", "retweet", "reply"]) if targets else "post"
        collection = "repost" if kind == "retweet" else "post"
        post_id = f"at://{author}/app.bsky.feed.{collection}/{''.join(draw.choices(_BASE32, k=13))}"
        event = {
            "id": post_id,
            "kind": kind,
            "author_id": author,
            "created_at": 1.8e9 + number / 100,
        }
        if kind != "retweet":
            event["text"] = " ".join(
                draw.choices(words, cum_weights=weights, k=draw.randint(4, 40))
            )
        if kind == "post":
            if not targets or draw.random() < 0.05:
                targets.append((post_id, post_id))
        else:
            parent_id, root_id = draw.choice(targets)
            targets.append((root_id, root_id))
            # One response in twenty is to a cascade of any earlier time, long gone from memory.
            block = _OLDER_BLOCK if draw.random() < 0.05 else _THIS_BLOCK
            event["parent_id"] = parent_id.replace(_THIS_BLOCK, block)
            if kind == "reply":
                event["root_id"] = root_id.replace(_THIS_BLOCK, block)
                if block == _THIS_BLOCK and draw.random() < 0.3:
                    targets.append((post_id, root_id))
        events.append(event)
    return b"\n".join(map(msgspec.json.encode, events))


def events(seed=0):
    """One block comes again and again under new ids, so that the producer costs little."""
    draw = random.Random(seed)
    block = _block(draw)
    for number in count():
        renamed = block.replace(_THIS_BLOCK.encode(), b"%04d" % number)
        yield from renamed.replace(
            _OLDER_BLOCK.encode(), b"%04d" % draw.randint(0, number)
        ).splitlines()
