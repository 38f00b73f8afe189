"""API responses that hold many posts, and the quotes of Mastodon's kin. Every post is made up."""

import pytest

from rumorwatch.formats.errors import Ignored
from tests import platforms
from tests.formats.test_platforms import POSTS, START_MS, posts

VIEWS = {key: platforms.bluesky_view(post, POSTS) for key, post in POSTS.items()}
STATUSES = {key: platforms.mastodon(post, POSTS) for key, post in POSTS.items()}
QUOTING = STATUSES["4"] | {"quote": None}
QUOTED_VIEW = {"uri": VIEWS["1"]["uri"], "value": VIEWS["1"]["record"]}
REPOSTED = {"by": {"did": "did:plc:b"}, "indexedAt": "2027-01-02T10:00:05Z"}
COMMENT = {"kind": "t1", "data": {"id": "3", "parent_id": "t3_1", "body": "a", "replies": ""}}


def listing(*children):
    return {"kind": "Listing", "data": {"children": list(children)}}


@pytest.mark.parametrize(
    ("record", "edges"),
    [
        (
            {
                "thread": {
                    "post": VIEWS["3"],
                    "parent": {"post": VIEWS["1"]},
                    "replies": [{"uri": "at://gone", "notFound": True}, {"post": VIEWS["6"]}],
                }
            },
            {"1 post", "3 reply 1", "6 reply 3"},
        ),
        ({"thread": [{"uri": VIEWS["1"]["uri"], "value": {"post": VIEWS["1"]}}]}, {"1 post"}),
        ({"posts": [VIEWS["4"] | {"embed": {"record": QUOTED_VIEW}}]}, {"1 post", "4 quote 1"}),
        ({"feed": [{"post": VIEWS["1"], "reason": REPOSTED}]}, {"1 post", "1 retweet 1"}),
        ({"post": VIEWS["3"], "reply": {"root": VIEWS["1"]}}, {"1 post", "3 reply 1"}),
        ({"ancestors": [STATUSES["1"]], "descendants": [STATUSES["3"]]}, {"1 post", "3 reply 1"}),
        (QUOTING | {"quote": STATUSES["1"]}, {"1 post", "4 quote 1"}),
        (QUOTING | {"pleroma": {"quote": STATUSES["1"]}}, {"1 post", "4 quote 1"}),
        (QUOTING | {"pleroma": {"quote": None, "quote_id": "1"}}, {"4 quote 1"}),
        (QUOTING | {"quote_id": "1"}, {"4 quote 1"}),
        (QUOTING | {"quote": {"state": "accepted", "quoted_status_id": "1"}}, {"4 quote 1"}),
        (listing(COMMENT, {"kind": "more", "data": {"id": "x"}}), {"3 reply 1"}),
    ],
)
def test_each_post_and_edge_is_found(record, edges):
    found = posts(record)
    assert {f"{p.id[-1]} {p.kind} {(p.parent_id or '')[-1:]}".strip() for p in found} == edges
    assert all(post.text or post.kind == "retweet" for post in found)


def commit(rkey, created_at):
    event = platforms.jetstream_v2(POSTS["1"], POSTS)
    event["payload"] |= {"rkey": rkey, "record": {"text": "a", "createdAt": created_at}}
    return event


def tid(at_ms):
    number = at_ms * 1000 << 10
    return "".join("234567abcdefghijklmnopqrstuvwxyz"[number >> s & 31] for s in range(60, -1, -5))


def test_a_resynced_post_keeps_its_age_and_a_wrong_clock_does_not_age_a_new_one():
    year_ago, year_ago_ms = "2026-01-02T10:00:00Z", START_MS - 365 * 86_400_000
    assert posts(commit(tid(year_ago_ms), year_ago))[0].created_ms == year_ago_ms
    assert posts(commit(tid(START_MS - 900), year_ago))[0].created_ms == START_MS
    assert posts(commit(tid(year_ago_ms), "2027-01-02T09:59:59Z"))[0].created_ms == START_MS


def test_a_commit_with_no_record_is_no_post():
    event = platforms.jetstream_v1(POSTS["1"], POSTS)
    del event["commit"]["record"]
    with pytest.raises(Ignored, match="not_a_post"):
        posts(event)
