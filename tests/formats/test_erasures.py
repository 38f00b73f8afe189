"""What platforms take back, and what was never public. Every post is made up."""

import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.formats import mastodon
from rumorwatch.formats.erasure import without_erased
from rumorwatch.formats.errors import Ignored
from tests import platforms
from tests.formats.test_platforms import POSTS, START_MS, posts
from tests.made_up import forests

AT = "2027-01-02T10:00:00Z"
USER_EVENTS = ("user_delete", "user_protect", "user_suspend", "user_withheld")


def bluesky_accounts(**account):
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#account", "did": "7", "time": AT}
    return [
        {"did": "7", "time_us": START_MS * 1000, "kind": "account", "account": account},
        {"$type": "message", "payload": payload | {"account": account}},
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"kind": "delete", "author_id": 7, "created_at": AT},
        {"id": None, "kind": "Delete", "author_id": "7", "created_at": AT, "text": ""},
        *({"data": {name: {"user": {"id": "7"}, "event_at": AT}}} for name in USER_EVENTS),
        *({name: {"id": 7, "timestamp_ms": str(START_MS)}} for name in USER_EVENTS),
        {"user_withheld": {"user": {"id": 7.0, "id_str": "7"}, "timestampMs": AT}},
        *bluesky_accounts(active=False, status="deleted"),
        *bluesky_accounts(active=False, status="takendown"),
        *bluesky_accounts(active=False, status="deactivated"),
    ],
)
def test_an_accounts_delete(record):
    assert posts(record) == [Post("7", START_MS, "delete_account")]


@pytest.mark.parametrize(
    "record",
    [
        {"id": "7", "kind": "delete", "author_id": "9"},
        {"data": {"drop": {"tweet": {"id": "7", "author_id": "9"}}}},
        {"data": {"withheld": {"tweet": {"id": "7"}, "withheld_in_countries": ["XY"]}}},
        {"data": {"delete": {"tweet": {"id": "7"}, "quote_tweet_id": "8"}}},
        {"drop": {"status": {"id": 5.2e17, "id_str": "7"}}},
        {"status_withheld": {"status": {"id_str": "7"}, "withheld_in_countries": ["XY"]}},
        {"status_withheld": {"id": 7, "user_id": 9}},
    ],
)
def test_a_post_that_is_to_be_hidden_is_deleted(record):
    assert posts(record) == [Post("7", 0, "delete")]


@pytest.mark.parametrize(
    "record",
    [
        {"undrop": {"status": {"id_str": "7"}}},
        {"user_undelete": {"id": 7}},
        {"scrub_geo": {"user_id": 7}},
        {"delete": {"favorite": {"tweet_id": 7}}},
        *bluesky_accounts(active=True),
        *bluesky_accounts(active=False, status="desynchronized"),
    ],
)
def test_what_takes_nothing_back_is_a_notice(record):
    with pytest.raises(Ignored, match="notice"):
        posts(record)


FIRST, SECOND = (str((START_MS + ms - 1288834974657) << 22) for ms in (500, 60_500))
EDITED = {"initial_tweet_id": FIRST, "edit_tweet_ids": [FIRST, SECOND]}


@pytest.mark.parametrize(
    "notice",
    [
        {
            "data": {
                "tweet_edit": EDITED | {"tweet": {"id": SECOND}, "event_at": "2027-01-02T10:05Z"}
            }
        },
        {"tweet_edit": EDITED | {"id": SECOND, "timestamp_ms": str(START_MS + 60_500)}},
        {"id": FIRST, "action": "rehydrate", "reason": "tweet_edited"},
    ],
)
def test_an_edit_notice_removes_the_old_words_and_never_the_new(notice):
    def text(*records):
        return Cascade(post for record in records for post in posts(record)).source.text

    old = {"id": FIRST, "text": "old", "created_at": AT, "edit_history_tweet_ids": [FIRST]}
    new = {"id": SECOND, "text": "new", "created_at": "2027-01-02T10:01:00.000Z"}
    new["edit_history_tweet_ids"] = [FIRST, SECOND]
    assert text(old, notice) == text(notice, old) == ""
    assert {text(*order) for order in permutations([old, notice, new])} == {"new"}


@pytest.mark.parametrize("visibility", ["direct", "private", "local"])
def test_a_status_that_is_not_public_is_never_read(visibility):
    hidden = platforms.mastodon(POSTS["1"], POSTS) | {"visibility": visibility}
    frame = {"event": "status.update", "payload": json.dumps(hidden)}
    for record in (hidden, frame, hidden | {"created_at": 7.5}):
        assert mastodon.may_hold_private(json.dumps(record).encode())
        with pytest.raises(Ignored, match="private"):
            posts(record)
    quoting = platforms.mastodon(POSTS["4"], POSTS)
    assert not mastodon.may_hold_private(json.dumps(quoting).encode())
    for record in (quoting | {"quote": hidden}, {"ancestors": [hidden, quoting | {"quote": None}]}):
        assert [post.id for post in posts(record)] == ["4"]


@given(forests(), st.data())
def test_no_deleted_text_is_left_whatever_the_order(forest, data):
    sent = [replace(post, author=post.id[-1]) for post in forest]
    sent += [Post(f"e{post.id}", 0, "edit", post.id, f"edited {post.id}") for post in forest[::3]]
    sent += [Post("p1", 0, "delete"), Post("ep2", 0, "delete"), Post("3", 10**6, "delete_account")]
    sent = data.draw(st.permutations(sent))
    gone = {"p1"} | {post.id for post in forest if post.id.endswith("3")}
    gone |= {post.parent_id for post in sent if post.id == "ep2" and post.kind == "edit"}
    kept = list(without_erased(lambda: ((at, replace(post)) for at, post in enumerate(sent))))
    expected = [replace(p, text="") if p.id.removeprefix("e") in gone else p for p in sent]
    assert kept[: len(sent)] == expected
    assert {post.id for post in kept[len(sent) :]} == {key for key in gone if key.endswith("3")}


def test_an_account_that_came_back_keeps_its_new_posts():
    old, new = Post("1", 1, text="old", author="a"), Post("2", 9, text="new", author="a")
    sent = [Post("a", 5, "delete_account"), old, new]
    kept = without_erased(lambda: (pair for pair in enumerate(sent)))
    assert [post.text for post in kept if post.kind == "post"] == ["", "new"]
