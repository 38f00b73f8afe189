"""Training data that a language model wrote or labelled. No post here is anyone's.

`stances.tsv` has no texts: it gives new labels to real replies, by their ids.
"""

import csv
from importlib.resources import files
from typing import NamedTuple

# The rest of the model must meet some of these posts as the reader meets new ones.
_FITTING_TOPICS = ("crime", "science")


class MadeUpPost(NamedTuple):
    label: str
    """`rumor`, `ordinary` or `debunk`."""
    topic: str
    text: str


def made_up_posts(for_fitting: bool) -> list[MadeUpPost]:
    posts = [MadeUpPost(*row) for name in ("posts", "debunks") for row in _rows(name)]
    return [post for post in posts if (post.topic in _FITTING_TOPICS) == for_fitting]


def made_up_replies() -> dict[str, str]:
    """Each text's stance."""
    return {text: stance for stance, text in _rows("replies")}


def relabelled_stances() -> dict[str, str]:
    return {row[0]: row[1] for row in _rows("stances")}


def _rows(name: str) -> list[list[str]]:
    lines = (files(__name__) / f"{name}.tsv").read_text("utf-8").splitlines()
    return list(csv.reader(lines[1:], delimiter="\t", quoting=csv.QUOTE_NONE))
