"""Made-up posts, and a stand-in forecast, for tests."""

import json
import subprocess
from pathlib import Path

from hypothesis import strategies as st

from rumornet.cascade.forecast import SizeForecast
from rumornet.cascade.post import Post
from rumorwatch.local.processes import RUMORWATCH

FORMAT_1_MODEL = Path(__file__).parent / "bundle/format_1"
"""As it was released. Never regenerate it: it stands for users' own models."""


def fixed_growth(factor):
    return SizeForecast([], [], [], [[[factor]]])


def source(post_id="s", expected_size=None, text="The bridge in Marrowby has closed"):
    return Post(post_id, 0, text=text, expected_size=expected_size)


def star(root, count, start=1):
    return [Post(f"{root}-{n}", n * 1000, "retweet", root) for n in range(start, start + count)]


def chain(root, count, root_id=None):
    ids = [root, *(f"{root}-{n}" for n in range(1, count + 1))]
    return [Post(ids[n], n * 1000, "reply", ids[n - 1], "so?", root_id) for n in range(1, len(ids))]


@st.composite
def forests(draw):
    """Posts in any order, some twice, with some ancestors missing and some naming their root."""
    posts, roots = [], {}
    for number in range(draw(st.integers(1, 60))):
        post_id, time = f"p{number}", draw(st.integers(0, 20)) * 1000
        if not posts or draw(st.integers(0, 11)) == 0:
            posts.append(Post(post_id, time, text=f"claim {number}"))
            roots[post_id] = post_id
        else:
            parent = draw(st.sampled_from(posts)).id
            roots[post_id] = roots[parent]
            root_id = roots[parent] if draw(st.integers(0, 5)) == 0 else None
            posts.append(Post(post_id, time, "reply", parent, f"reply {number}", root_id))
    present = [post for post in posts if draw(st.integers(0, 9))]
    return draw(st.permutations(present + present[: draw(st.integers(0, 5))]))


def run(*arguments, stdin=None, env=None):
    command = [*RUMORWATCH, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, env=env, capture_output=True, text=True, timeout=400
    )


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
