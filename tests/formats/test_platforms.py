"""Each platform's format: made-up look-alikes, and real payloads where they are at hand."""

import json
import random
from collections import Counter
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumornet.text.format_1 import normalize
from rumorwatch.formats import decode, feedback, native
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.local.file_run import FileRun
from rumorwatch.settings import Rules
from rumorwatch.sources.batch import Batch, Line
from rumorwatch.sources.inputs import read_sources
from rumorwatch.sources.tally import Tally
from tests import platforms
from tests.conftest import real_data

START_MS = 1798884000000
POSTS = {
    post.id: msgspec.structs.replace(post, created_ms=START_MS + 1000 * post.created_ms)
    for post in [
        Post("1", 0, text="Marrowby's tap water is <b>green</b> & they hid it"),
        Post("2", 5, "retweet", "1"),
        Post("3", 9, "reply", "1", "source?"),
        Post("4", 30, "quote", "1", "This can't be right"),
        Post("5", 41, "retweet", "4"),
        Post("6", 77, "reply", "3", "There is none"),
    ]
}
WRITERS = {
    "v1.1": platforms.twitter_v1,
    "v2 tweets": platforms.x_stream("tweet"),
    "v2 posts": platforms.x_stream("post"),
    "twarc page": platforms.twarc_page,
    "twarc flat": platforms.twarc_flat,
    "jetstream 1": platforms.jetstream_v1,
    "jetstream 2": platforms.jetstream_v2,
    "mastodon": platforms.mastodon,
    "mastodon frame": lambda *a: {"event": "update", "payload": json.dumps(platforms.mastodon(*a))},
}
ENVELOPES = {
    "bare": lambda record: record,
    "connect": lambda record: {"schema": None, "payload": record},
    "connect string": lambda record: {"schema": {"type": "string"}, "payload": json.dumps(record)},
}


def posts(record, key=None):
    return decode(json.dumps(record).encode(), 42, key)


def final(values, judge):
    run = FileRun(Rules(), judge.scorer.manifest.forecast)
    *_, alerts = run.alerts([Batch("test", [Line(0, value) for value in values])], judge)
    return alerts[-1].trigger, alerts[-1].posts, alerts[-1].probabilities


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize("name", WRITERS)
def test_formats_that_carry_the_same_edges_give_the_same_verdict(judge, name, envelope):
    records = [ENVELOPES[envelope](WRITERS[name](post, POSTS)) for post in POSTS.values()]
    trigger, size, probabilities = final([json.dumps(r).encode() for r in records[::-1]], judge)
    assert (trigger, size) == ("final", 6)
    assert probabilities == pytest.approx(
        final(map(native.encode, POSTS.values()), judge)[2], abs=1e-5
    )


@pytest.mark.parametrize("name", WRITERS)
def test_every_post_names_its_author_even_when_embedded(name):
    found = [post for sent in POSTS.values() for post in posts(WRITERS[name](sent, POSTS))]
    for post in found:
        assert post.author == (platforms.DID if "at://" in post.id else f"9{post.id}")
        assert post.dated
    assert len(found) >= len(POSTS)


@pytest.mark.parametrize("name", ["v1.1", "v2 tweets", "v2 posts", "twarc flat", "mastodon"])
def test_a_source_that_comes_only_inside_a_retweet_starts_its_cascade(name):
    source, retweet = posts(WRITERS[name](POSTS["2"], POSTS))
    assert (source.id, source.ancestor_id, retweet.parent_id) == ("1", None, "1")
    assert normalize(source.text) == POSTS["1"].text


COMMIT = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": "7"}
V2_COMMIT = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": "d"}


@pytest.mark.parametrize(
    "record",
    [
        {"delete": {"status": {"id": 7.0, "id_str": "7"}}},
        {"data": {"delete": {"tweet": {"id": "7", "author_id": "1"}}}},
        {"data": {"delete": {"post": {"id": "7"}}}},
        {"id": "7", "action": "delete", "reason": "protected"},
        {"did": "d", "time_us": 1, "kind": "commit", "commit": COMMIT},
        {"$type": "message", "payload": V2_COMMIT | COMMIT},
        {"stream": ["public"], "event": "delete", "payload": "7"},
        {"schema": {}, "payload": {"StatusId": 7, "UserId": 1}},
    ],
)
def test_deletes(record):
    (post,) = posts(record)
    assert (post.kind, post.id.rpartition("/")[2]) == ("delete", "7")


@pytest.mark.parametrize("key", [b'{"schema":{},"payload":{"StatusId":7}}', b"Struct{StatusId=7}"])
def test_a_key_with_no_value_is_a_delete_only_if_it_names_a_status(key):
    assert (
        decode(None, 0, key)
        == posts({"schema": None, "payload": None}, key)
        == [Post("7", 0, "delete")]
    )
    with pytest.raises(Rejected, match="no value"):
        decode(None, 0, b"7")


def test_the_connectors_statuses():
    status = {"Id": 2, "Text": "hm", "CreatedAt": START_MS, "InReplyToStatusId": -1}
    assert posts(status) == [Post("2", START_MS, text="hm")]
    assert posts(status | {"InReplyToStatusId": 1}) == [Post("2", START_MS, "reply", "1", "hm")]
    with pytest.raises(Ignored, match="retweet_without_target"):
        posts(status | {"Retweet": True})


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"id": "9", "text": "new", "edit_history_tweet_ids": ["1", "9"]}},
        {"id_str": "9", "text": "new", "edit_history": {"initial_tweet_id": "1"}},
        {"id": "1", "content": "new", "reblog": None, "edited_at": "2027-01-02T10:00:00Z"},
    ],
)
def test_an_edit_updates_its_post_and_starts_no_cascade(record):
    lines = [Line(0, json.dumps(r).encode()) for r in ({"id": "1", "text": "old"}, record)]
    ((key, cascade),) = FileRun.cascades([Batch("test", lines)]).items()
    assert (key, cascade.size, cascade.source.text) == ("1", 1, "new")


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"\r\n", "keep_alive"),
        (b":thump", "keep_alive"),
        (b'{"errors": [{"title": "operational-disconnect"}]}', "notice"),
        (b'{"data": {"user_unprotect": {"user": {"id": "1"}}}}', "notice"),
        (b'event: notification\ndata: {"id": "1"}', "notice"),
        (b'{"$type": "error", "error": "ConsumerTooSlow"}', "notice"),
        (
            json.dumps(
                {
                    "$type": "message",
                    "payload": V2_COMMIT | COMMIT | {"collection": "app.bsky.feed.like"},
                }
            ).encode(),
            "not_a_post",
        ),
    ],
)
def test_what_is_no_post_is_ignored_and_not_rejected(value, reason):
    with pytest.raises(Ignored, match=reason):
        decode(value, 0)


def test_a_referenced_post_with_no_text_is_only_an_edge():
    data = platforms.x_post(POSTS["2"])
    assert [p.id for p in posts({"data": data, "includes": {"tweets": [{"id": "1"}]}})] == ["2"]


def test_a_bad_post_costs_its_page_no_other():
    with pytest.raises(Rejected) as caught:
        posts({"data": [{"id": "1", "text": "a"}, {"id": 5.2e17, "text": "b"}]})
    assert [post.id for post in caught.value.salvaged] == ["1"]


def test_mastodons_markup_reads_as_a_tweet_would():
    content = (
        '<p class="quote-inline">RE: <a href="https://example.org/1">https://example.org/1</a></p>'
        '<p><a href="x">@<span>al</span></a> a &amp;lt; b<br />see <a href="x"><span>https://</span>'
        '<span>example.org/a</span></a></p><p><a href="x">#<span>tag</span></a></p>'
    )
    (post,) = posts({"id": "1", "account": {}, "content": content})
    assert normalize(post.text) == "@user a &lt; b see url #tag"


@pytest.mark.parametrize(
    ("name", "kinds", "rejected"),
    [
        ("twitter_v1", {"post", "reply", "retweet", "quote", "delete"}, 0),
        ("x_v2_stream", {"post", "reply", "quote"}, 1),
        ("x_v2_compliance", {"delete"}, 0),
        ("twarc2_paged", {"post", "reply", "retweet", "quote", "edit"}, 0),
        ("twarc2_flat", {"post", "reply", "retweet", "quote"}, 0),
        ("bluesky_jetstream", {"reply", "retweet"}, 0),
        ("mastodon", {"post", "edit", "delete"}, 0),
    ],
)
def test_real_payloads(name, kinds, rejected):
    tally = Tally()
    batches = read_sources([real_data(f"samples/{name}")])
    found = Counter(post.kind for batch in batches for post in tally.posts(batch))
    assert found.keys() >= kinds
    assert tally.rejected.total() == rejected


RECORDS = [write(post, POSTS) for write in WRITERS.values() for post in POSTS.values()]
RECORDS += platforms.OTHER_RECORDS
RECORDS += [json.loads(native.encode(post)) for post in POSTS.values()]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
FIELDS = st.sampled_from(["id", "Id", "data", "delete", "payload", "schema", "label", "kind"])
VALUES = st.recursive(SCALARS, lambda inner: st.dictionaries(FIELDS, inner) | st.lists(inner))


def mutated(record, value, draw):
    if not record or not isinstance(record, dict | list) or draw.random() < 0.1:
        return value
    copy = record.copy()
    key = draw.choice(list(record) if isinstance(record, dict) else range(len(record)))
    copy[key] = mutated(record[key], value, draw)
    return copy


def check_decoders(value):
    try:
        decoded = decode(value, 0)
    except Ignored:
        decoded = []
    except Rejected as rejected:
        assert isinstance(rejected.__cause__, ValueError | RecursionError | None), value
        assert msgspec.json.encode(str(rejected))
        decoded = list(rejected.salvaged)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(decoded), type=list[Post]) == decoded
    with suppress(Rejected):
        assert msgspec.msgpack.encode(feedback.to_check(feedback.parse(value), (0, 0, 0)))


@settings(max_examples=600)
@given(st.sampled_from(RECORDS), VALUES, st.randoms(use_true_random=False))
def test_any_changed_field_is_refused_or_gives_posts_that_can_be_stored(record, value, draw):
    check_decoders(json.dumps(mutated(record, value, draw)).encode())


def test_fuzzed_bytes_find_no_crash():
    draw, values = random.Random(0), [json.dumps(record).encode() for record in RECORDS]
    pieces = [b"\\ud83d", b"\xff", b"\0", b'"', b"{", b"[", b"9" * 30, b"-1e999", b"null", b""]
    for _ in range(15_000):
        value = bytearray(draw.choice(values))
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(value) + 1)
            value[at : at + draw.randint(0, 3)] = draw.choice(pieces)
        check_decoders(bytes(value))


def test_a_deeply_nested_record_is_refused():
    with pytest.raises(Rejected, match="nested too deeply"):
        decode(b'{"id_str": "1", "retweeted_status": ' * 50_000 + b"null" + b"}" * 50_000, 0)
