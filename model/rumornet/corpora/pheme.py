"""PHEME with veracity (Kochkina, Liakata and Zubiaga, 2018): the whole of it, or one event."""

from pathlib import Path

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.cascade.twitter_status import Status, parse_time
from rumornet.corpora.labelled import LabelledCascade
from rumornet.progress import progress

_status = msgspec.json.Decoder(Status)


def find(folder: Path) -> list[Path]:
    return [folder] if _threads(folder) else []


def _threads(folder: Path) -> list[Path]:
    patterns = ("*rumours/*/source-tweets", "*/*rumours/*/source-tweets")
    return sorted(found.parent for pattern in patterns for found in folder.glob(pattern))


def read(folder: Path) -> list[LabelledCascade]:
    return [_read_thread(thread) for thread in progress(_threads(folder), "Reading PHEME")]


def _read_thread(thread: Path) -> LabelledCascade:
    (tweet,) = _read_posts(thread / "source-tweets")
    source = Post(tweet.id, tweet.created_ms, text=tweet.text)
    # structure.json omits many tweets, so the edges come from the tweets themselves.
    replies = [
        msgspec.structs.replace(post, kind="reply") for post in _read_posts(thread / "reactions")
    ]
    event = thread.resolve().parent.parent.name.removesuffix("-all-rnr-threads")
    return LabelledCascade.of(source, replies, _label(thread), "PHEME", event)


def _label(thread: Path) -> str:
    if thread.parent.name == "non-rumours":
        return "non-rumor"
    annotation = msgspec.json.decode((thread / "annotation.json").read_bytes())
    if str(annotation.get("misinformation")) == "1":
        return "false"
    return "true" if str(annotation.get("true")) == "1" else "unverified"


def _read_posts(folder: Path) -> list[Post]:
    paths = sorted(folder.glob("[!.]*.json"))  # the published archive has macOS ._* files
    statuses = [_status.decode(path.read_bytes()) for path in paths]
    return [
        Post(s.post_id, parse_time(s.created_at or ""), *s.edge(), kept_text(s.whole_text))
        for s in statuses
    ]
