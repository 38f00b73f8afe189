"""Link titles, alt text and content warnings are read with the text. Every post is made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.cascade.post import MAX_TEXT_CHARS
from rumorwatch.formats import decode

WORDS, TITLE, ALT = "Look at this", "Ferry sinks off Marrowby", "A ferry on its side"


def bluesky(embed):
    record = {"text": WORDS, "embed": embed}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "1"}
    return {
        "did": "did:plc:a",
        "time_us": 1,
        "kind": "commit",
        "commit": commit | {"record": record},
    }


def mastodon(**fields):
    return {"id": "1", "account": {}, "content": f"<p>{WORDS}</p>"} | fields


V1 = {
    "entities": {"urls": [{"unwound": {"title": TITLE}}, {"unwound": {"title": "Ann on Twitter"}}]},
    "extended_entities": {"media": [{"ext_alt_text": ALT}, {"ext_alt_text": None}]},
}
V2 = {"id": "1", "text": WORDS, "entities": {"urls": [{"title": TITLE}]}}
MEDIA = [{"media_key": "3_1", "alt_text": ALT}, {"media_key": "3_2", "alt_text": "Another's"}]


@pytest.mark.parametrize(
    ("record", "lines"),
    [
        (bluesky({"external": {"title": TITLE, "description": "More"}}), [WORDS, TITLE]),
        (bluesky({"images": [{"alt": ALT}, {"alt": ""}, {"alt": ALT}]}), [WORDS, ALT]),
        (bluesky({"video": {}, "alt": ALT}), [WORDS, ALT]),
        (bluesky({"record": {}, "media": {"images": [{"alt": ALT}]}}), [WORDS, ALT]),
        (
            mastodon(card={"title": TITLE}, media_attachments=[{"description": ALT}]),
            [WORDS, TITLE, ALT],
        ),
        (mastodon(spoiler_text=TITLE, content=""), [TITLE]),
        (mastodon(card={"title": WORDS}), [WORDS]),
        (mastodon(card=[7], spoiler_text=3, media_attachments={"description": {}}), [WORDS]),
        ({"id_str": "1", "text": WORDS} | V1, [WORDS, TITLE, ALT]),
        ({"id_str": "1", "extended_tweet": {"full_text": WORDS} | V1}, [WORDS, TITLE, ALT]),
        (
            {"data": V2 | {"attachments": {"media_keys": ["3_1"]}}, "includes": {"media": MEDIA}},
            [WORDS, TITLE, ALT],
        ),
        (V2 | {"__twarc": {}, "attachments": {"media": MEDIA[:1]}}, [WORDS, TITLE, ALT]),
    ],
)
def test_extras_follow_the_words(record, lines):
    (post,) = decode(json.dumps(record).encode(), 0)
    assert post.text.splitlines() == lines


@given(st.integers(0, 5000), st.integers(0, 3000), st.booleans())
def test_a_long_post_keeps_its_warning_and_its_card(length, alt_length, repeats_title):
    words = "w" * length + TITLE * repeats_title
    extras = {"card": {"title": TITLE}, "media_attachments": [{"description": "a" * alt_length}]}
    record = mastodon(content=f"<p>{words}</p>", spoiler_text="Shipwreck", **extras)
    (post,) = decode(json.dumps(record).encode(), 0)
    assert "Shipwreck" in post.text
    assert TITLE in post.text
    assert post.text.startswith(words[:1300])
    assert len(post.text) <= MAX_TEXT_CHARS
