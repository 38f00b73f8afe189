"""The CED Weibo set (Song, Tu, Yang, Liu and Sun, 2018)."""

import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.cascade.twitter_status import parse_time
from rumornet.corpora.labelled import LabelledCascade
from rumornet.progress import progress

_BEIJING = timezone(timedelta(hours=8))
_YEARLESS = re.compile(r"(\d+)月(\d+)日 (\d+):(\d+)")


class _Source(msgspec.Struct):
    text: str
    time: int | str


class _Repost(msgspec.Struct):
    mid: str
    parent: str
    text: str
    date: str


def find(folder: Path) -> list[Path]:
    return [folder] if (folder / "original-microblog").is_dir() else []


def read(folder: Path) -> list[LabelledCascade]:
    paths = sorted(folder.glob("*rumor-repost/[!.]*.json"))
    return [_read_cascade(folder, path) for path in progress(paths, "Reading CED")]


def _read_cascade(folder: Path, path: Path) -> LabelledCascade:
    original = (folder / "original-microblog" / path.name).read_bytes()
    blog = msgspec.json.decode(original, type=_Source)
    created_ms = parse_time(blog.time) if isinstance(blog.time, str) else blog.time * 1000
    source = Post(path.stem.split("_")[1], created_ms, text=kept_text(blog.text))
    reposts = [
        Post(
            id=repost.mid,
            created_ms=_repost_time(repost.date, created_ms),
            kind="quote" if repost.text.strip() else "retweet",
            parent_id=repost.parent,
            text=kept_text(repost.text),
        )
        for repost in msgspec.json.decode(path.read_bytes(), type=list[_Repost])
    ]
    return LabelledCascade.of(source, reposts, path.parent.name.removesuffix("-repost"), "CED")


def _repost_time(date: str, source_ms: int) -> int:
    if yearless := _YEARLESS.fullmatch(date):
        posted = datetime.fromtimestamp(source_ms / 1000, _BEIJING)
        month, day, hour, minute = map(int, yearless.groups())
        year = posted.year + ((month, day) < (posted.month, posted.day))
        moment = datetime(year, month, day, hour, minute)
    else:
        moment = datetime.fromisoformat(date)
    return round(moment.replace(tzinfo=_BEIJING).timestamp() * 1000)
