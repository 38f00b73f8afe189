"""The Weibo set of Ma, Gao, Mitra, Kwon, Jansen, Wong and Cha (IJCAI 2016)."""

import re
from pathlib import Path

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.corpora.labelled import LabelledCascade
from rumornet.progress import progress

_EVENT = re.compile(r"^eid:(\d+)\s+label:([01])", re.MULTILINE)
_LABELS = {"0": "non-rumor", "1": "rumor"}
# What Weibo's clients write for someone who reposts without a word.
_NO_COMMENT = re.compile(r"(?:转发微博|轉發微博|Repost)?。?")


class _Blog(msgspec.Struct):
    mid: str
    t: int
    parent: str | None = None
    text: str = ""


def find(folder: Path) -> list[Path]:
    return [folder] if (folder / "Weibo.txt").is_file() else []


def read(folder: Path) -> list[LabelledCascade]:
    events = _EVENT.findall((folder / "Weibo.txt").read_text(encoding="utf-8-sig"))
    return [
        _read_event(folder / "Weibo" / f"{event}.json", _LABELS[label])
        for event, label in progress(events, "Reading Weibo")
    ]


def _read_event(path: Path, label: str) -> LabelledCascade:
    first, *others = msgspec.json.decode(path.read_bytes(), type=list[_Blog])
    source = Post(first.mid, first.t * 1000, text=kept_text(first.text))
    return LabelledCascade.of(source, map(_repost, others), label, "Weibo")


def _repost(blog: _Blog) -> Post:
    text = "" if _NO_COMMENT.fullmatch(blog.text.strip()) else kept_text(blog.text)
    return Post(blog.mid, blog.t * 1000, "quote" if text else "retweet", blog.parent, text)
