"""A folder of posts without their spread: later rumors, ordinary posts and replies' stances.

Each set is cut in three, by story or by time where it has them. The reader is tuned on one part,
the rest of the model is fitted on another, and the third only ever measures.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal
from zlib import crc32

import msgspec

from rumornet.cascade.post import Post, kept_text
from rumornet.corpora import twitter15
from rumornet.corpora.labelled import LabelledCascade
from rumornet.corpora.made_up import made_up_posts
from rumornet.errors import CorpusError
from rumornet.text.language import reason_to_abstain
from rumornet.text.writing import ENGLISH

Part = Literal["tuning", "fitting", "test"]

ORDINARY_SETS = ("chatter", "topical_chatter", "x_topic", "arguments", "sport", "news")
SOURCE_SETS = ("noted", "fact_checked", "snopes_posts", "mide22", *ORDINARY_SETS)

_EVERY_NTH_NOTE = 8
_BY_TIME = ("noted", "news")
# The shares for fitting and for testing. Claims are cut as the posts that make them are.
_SHARES = {
    "noted": (0.14, 0.12),
    "fact_checked": (0.2, 0.1),
    "snopes_posts": (0.15, 0.25),
    "snopes_claims": (0.15, 0.25),
    "mide22": (0.15, 0.25),
    "chatter": (0.02, 0.1),
    "topical_chatter": (0.09, 0.18),
    "x_topic": (0.15, 0.3),
    "arguments": (0.05, 0.18),
    "sport": (0.07, 0.18),
    "news": (0.11, 0.18),
    "stance_rumoureval": (0.0, 0.15),
    "stance_covid": (0.0, 0.3),
}
_RULINGS = {
    **dict.fromkeys(("false", "mostly false", "pants on fire!"), "false"),
    **dict.fromkeys(("mixture", "half-true"), "unverified"),
    **dict.fromkeys(("true", "mostly true"), "true"),
}
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\n")
_SPACED = re.compile(r" (?=[.,!?:;)%\u201d])|(?<=[(\u201c]) | (['\u2019]) (?=[a-z]{1,2}\b)")


class Row(msgspec.Struct):
    id: str
    text: str
    created_at: str = ""
    lang: str = "en"
    story: str = ""
    claims: list[str] = []
    label: str = ""
    ruling: str = ""
    shown: bool = False
    note: str = ""
    title: str = ""
    stance: str = ""
    source: str = ""
    source_label: str = ""
    source_id: str = ""

    @property
    def group(self) -> str:
        """Rows that share it stay in one part."""
        return self.story or self.source or next(iter(self.claims), self.id)


def is_posts(folder: Path) -> bool:
    return (folder / "noted.jsonl").is_file()


def read_set(folder: Path, name: str, part: Part | None = None) -> list[Row]:
    """The English rows, without the escapes and spaces that their publishers added."""
    path = folder / f"{name}.jsonl"
    try:
        rows = msgspec.json.Decoder(Row).decode_lines(path.read_bytes())
    except (OSError, ValueError) as error:
        raise CorpusError(f"cannot read {path}: {error}") from error
    rows = [row for row in rows if row.lang == "en"]
    if part:
        parts = _parts(name, rows)
        rows = [row for row, own in zip(rows, parts, strict=True) if own == part]
    for row in rows:
        text = _ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), row.text)
        row.text = _SPACED.sub(r"\1", text) if name == "arguments" else text
        row.note = html.unescape(row.note)
    return [row for row in rows if name != "sport" or not reason_to_abstain(row.text, ENGLISH)]


def read_lone_posts(
    folder: Path, part: Part, names: Sequence[str] = SOURCE_SETS
) -> list[LabelledCascade]:
    return [
        _lone(row.id, kept_text(row.text), _label(name, row), row.group, name in ORDINARY_SETS)
        for name in names
        for row in read_set(folder, name, part)
    ]


def read_counterexamples(folder: Path) -> list[LabelledCascade]:
    """For fitting: debunks, which real sets have few of, with made-up posts in the same words."""
    notes = [row.note for row in read_set(folder, "noted", "fitting")[::_EVERY_NTH_NOTE]]
    posts: list[tuple[str, str, str | None]] = [(note, "non-rumor", None) for note in notes]
    posts += [
        (text, "unverified" if label == "rumor" else "non-rumor", f"made-up {topic}")
        for label, topic, text in made_up_posts(for_fitting=True)
    ]
    return [_lone(f"counterexample-{n}", *post, False) for n, post in enumerate(posts)]


def _lone(
    post_id: str, text: str, label: str, story: str | None, ordinary: bool
) -> LabelledCascade:
    cascade = LabelledCascade.lone(Post(post_id, 0, text=text), label, "posts", story)
    return replace(cascade, ordinary=ordinary, mixed_sets=True)


def with_crawled_replies(
    cascades: Sequence[LabelledCascade], folder: Path
) -> list[LabelledCascade]:
    """Twitter15/16's replies have no text. Those that were crawled later fill them, in order."""
    texts = defaultdict(list)
    for row in read_set(folder, "twitter15_16_replies"):
        texts[row.source_id].append(kept_text(row.text))
    filled = []
    for cascade in cascades:
        source = cascade.source
        crawled = iter(texts.get(source.id, ()) if cascade.corpus == twitter15.NAME else ())
        posts = [
            msgspec.structs.replace(post, text=text, parent_id=source.id)
            if post.kind == "reply" and (text := next(crawled, ""))
            else post
            for post in cascade.posts
        ]
        filled.append(replace(cascade, posts=posts))
    return filled


def _label(name: str, row: Row) -> str:
    """A note that raters did not agree on, or a claim with no verdict, leaves a post unverified."""
    if name in ORDINARY_SETS:
        return "non-rumor"
    if name == "mide22":  # its `true` rows are mostly debunks
        return "false" if row.label == "false" else "non-rumor"
    return "false" if row.shown else _RULINGS.get(row.ruling, "unverified")


def _parts(name: str, rows: list[Row]) -> Iterator[Part]:
    fitting, test = _SHARES[name]
    for place in _places(name, rows):
        yield (
            "test" if place >= 1 - test else "fitting" if place >= 1 - test - fitting else "tuning"
        )


def _places(name: str, rows: list[Row]) -> list[float]:
    """Each row's place from 0 to 1."""
    if name in _BY_TIME:
        keys = [row.created_at for row in rows]
        order = sorted(set(keys))
    elif name == "mide22":  # too few stories to leave to chance: deal each topic's round
        keys = [row.story for row in rows]
        stories = sorted(set(keys))
        order = [story for start in range(4) for story in stories[start::4]]
    else:
        return [crc32(row.group.encode()) / 2**32 for row in rows]
    places = {key: (rank + 0.5) / len(order) for rank, key in enumerate(order)}
    return [places[key] for key in keys]
