import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rumornet.cascade.post import Post
from rumorwatch.formats import decode, gaps, native
from rumorwatch.formats.errors import Ignored, Rejected
from tests.conftest import real_data
from tests.made_up import forests

TEN_MS = 1798884007000
TEN = "Sat Jan 02 10:00:07 +0000 2027"


def posts(record):
    return decode(json.dumps(record).encode(), default_ms=42)


@pytest.mark.parametrize(
    "time",
    [
        *["2027-01-02T10:00:07Z", "2027-01-02T11:00:07+01:00", "2027-01-02 10:00:07.000", TEN],
        *["2027/01/02 10:00:07", "02.01.2027 10:00:07", "Jan 2, 2027 10:00:07 AM UTC"],
        *[TEN_MS // 1000, TEN_MS / 1000, TEN_MS, TEN_MS * 10**3, TEN_MS * 10**6, str(TEN_MS)],
    ],
)
def test_each_spelling_of_a_time(time):
    assert posts({"id": 1, "created_at": time})[0].created_ms == TEN_MS


@pytest.mark.parametrize(
    ("event", "post"),
    [
        ({"id": 2**63 + 1, "mood": "odd"}, Post(str(2**63 + 1), 42)),
        ({"id": 2, "parent_id": 0}, Post("2", 42, "retweet", "0")),
        ({"id": 2, "parent_id": 1, "text": "why"}, Post("2", 42, "reply", "1", "why")),
        ({"id": 2, "parent_id": 1, "kind": "retweet", "text": "RT"}, Post("2", 42, "retweet", "1")),
        ({"id": 2, "root_id": 1, "kind": "quote"}, Post("2", 42, "quote", root_id="1")),
        ({"id": 1, "root_id": 1, "parent_id": "", "text": None}, Post("1", 42)),
        ({"id": 1, "expected_size": 90.0}, Post("1", 42, expected_size=90)),
        ({"id": 1, "kind": "delete"}, Post("1", 0, "delete")),
        ({"id": 1, "kind": "edit", "text": "b", "edit_id": 7}, Post("7", 42, "edit", "1", "b")),
        (
            {"id": 1, "text": "cut \ud83d, whole \U0001f988"},
            Post("1", 42, text="cut \ufffd, whole \U0001f988"),
        ),
        ({"id": 1, "text": "a\0b \\ud83d"}, Post("1", 42, text="a\0b \\ud83d")),
        ({"id": 2, "parent_id": 1, "text": " \n"}, Post("2", 42, "retweet", "1")),
        ({"id": 2, "id_str": "2", "parent_id": 1}, Post("2", 42, "retweet", "1")),
    ],
)
def test_native_events(event, post):
    assert posts(event) == [replace(post, dated=post.kind == "delete")]


@given(forests(), st.sampled_from([None, "did:plc:a"]), st.booleans())
def test_what_publish_writes_is_what_the_worker_reads(forest, author, dated):
    sent = [*forest, Post("e", 0, "edit", "p0", "new")]
    sent = [replace(post, author=author) for post in sent] + [Post("7", 0, "delete_account")]
    sent = [replace(p, dated=dated, created_ms=p.created_ms if dated else 42) for p in sent]
    sent.append(Post("p0", 0, "delete"))
    assert [decode(native.encode(post), 42)[0] for post in sent] == sent


@pytest.mark.parametrize(
    ("event", "lacking"),
    [
        ({"id": 1}, ("text", "time")),
        ({"id": 1, "text": "a"}, ("time",)),
        ({"id": 2, "parent_id": 1, "kind": "reply", "created_at": 5}, ("text",)),
        ({"id": 2, "parent_id": 1, "created_at": 5}, ()),
        ({"id": 1, "kind": "delete"}, ()),
        ({"author_id": 1, "kind": "delete"}, ()),
    ],
)
def test_gaps_are_what_a_post_should_have_and_lacks(event, lacking):
    assert gaps(*posts(event)) == lacking


@pytest.mark.parametrize(
    ("value", "reason", "detail"),
    [
        (None, "empty", "no value"),
        (b'{"id": "1", "te', "invalid_json", "truncated"),
        (b"\xff\xfe", "invalid_json", "malformed"),
        (b"[" * 50_000, "invalid_json", "nested too deeply"),
        (b"[1]", "unknown_format", "not an object"),
        (b'{"text": "hi"}', "unknown_format", "no `id`"),
        (b'{"data": {"weather": 3}}', "unknown_format", "no X API v2 post"),
        (b"\x00\x00\x00\x00\x07\x02a", "binary_framing", "Avro or Protobuf"),
        (b'{"id": "1", "text": "caf\xe9"}', "invalid_json", "UTF-8"),
        (b'{"id": "5.2E+17"}', "invalid_event", "rounded"),
        (b'{"id": "a\\u0000"}', "invalid_event", "NUL"),
        (b'{"id": 5.2e17, "in_reply_to_status_id": null}', "invalid_event", "rounded"),
        (b'{"id": 1, "created_at": "1/2/2027 10:00"}', "invalid_event", "ambiguous"),
        (b'{"id": 1, "created_at": "2 Jan 2027 10:00 CST"}', "invalid_event", "created_at"),
        (b'{"id": 1, "created_at": "Jan 2, 10:00"}', "invalid_event", "created_at"),
        (b'{"id": 5.2e17}', "invalid_event", "rounded"),
        (b'{"id": true}', "invalid_event", "$.id"),
        (b'{"kind": "delete", "author_id": null}', "invalid_event", "`id` is empty"),
        (b'{"kind": "delete", "author_id": 1, "post": 7}', "invalid_event", "may be the post's"),
        (b'{"id": 1, "kind": "delete_account"}', "invalid_event", "$.kind"),
        (b'{"id": ""}', "invalid_event", "empty"),
        (b'{"id": 1, "kind": "like"}', "invalid_event", "$.kind"),
        (b'{"id": 1, "created_at": "noon"}', "invalid_event", "created_at"),
        (b'{"id": 1, "expected_size": 0}', "invalid_event", "expected_size"),
        (b'{"id": "%s"}' % (b"9" * 300), "too_large", "id"),
        (b" " * 16_000_001, "too_large", "bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_rejects_name_their_cause(value, reason, detail):
    with pytest.raises(Rejected) as caught:
        decode(value, 0)
    assert caught.value.reason == reason
    assert detail in str(caught.value)


@pytest.mark.parametrize("record", [{"limit": {"track": 3}}, {"id": 1, "kind": "retweet"}])
def test_sound_records_that_are_not_posts_are_ignored(record):
    with pytest.raises(Ignored):
        posts(record)


def test_a_retweet_brings_its_source_and_uses_exact_ids():
    original = {"id": 8.8e17, "id_str": "887", "created_at": TEN, "text": "cut…"}
    original["extended_tweet"] = {"full_text": "the whole text"}
    retweet = {"id_str": "999", "created_at": TEN, "text": "RT", "retweeted_status": original}
    assert posts(retweet) == [
        Post("887", TEN_MS, text="the whole text"),
        Post("999", TEN_MS, "retweet", "887"),
    ]


def test_a_status_that_replies_and_quotes_hangs_from_what_it_replies_to():
    status = {"id_str": "3", "text": "see", "quoted_status_id_str": "1"}
    assert posts(status) == [Post("3", 42, "quote", "1", "see", dated=False)]
    assert posts(status | {"in_reply_to_status_id_str": "2"}) == [
        Post("3", 42, "reply", "2", "see", dated=False)
    ]


def test_real_statuses():
    lines = real_data("samples/twitter_v1/original_format_examples.jsonl").read_bytes().splitlines()
    decoded = [decode(line, 0)[-1] for line in lines]
    assert [post.id for post in decoded] == [json.loads(line)["id_str"] for line in lines]
    assert {post.kind for post in decoded} == {"post", "reply", "retweet", "quote"}
