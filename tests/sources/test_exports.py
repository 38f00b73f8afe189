"""Other tools' names for our fields, in tables and JSON alike. Every post here is made up."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorwatch.errors import InputError
from rumorwatch.formats import decode, names
from rumorwatch.formats.errors import Rejected
from rumorwatch.local.file_run import FileRun
from rumorwatch.sources.checks import read_checks
from rumorwatch.sources.columns import Columns
from rumorwatch.sources.inputs import read_sources
from rumorwatch.sources.sheets import read_sheet
from tests.conftest import real_data
from tests.sources.reading import read, read_path, saved

TEN, TEN_MS = "2027-01-02T10:00:07Z", 1798884007000


def as_table(rows):
    writer = csv.DictWriter(out := io.StringIO(), dict.fromkeys(k for row in rows for k in row))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


both_layouts = pytest.mark.parametrize("write", [as_table, as_lines])
TWARC = {"id": "2", "created_at": TEN, "text": "a", "author_id": "9", "conversation_id": "2"}
TWARC |= {
    "edit_history_tweet_ids": '["2"]',
    "__twarc.version": "2",
    "public_metrics.reply_count": 3,
}
HYDRATOR = {"id": 2, "created_at": TEN, "text": "a", "user_id": 9, "in_reply_to_status_id": None}
TWINT = {"id": 2, "created_at": "2027-01-02 11:00:07 CET", "date": "2027-01-02", "time": "11:00:07"}
TWINT |= {"timezone": "+0100", "user_id": 9, "tweet": "a", "retweet": False, "reply_to": "[{}]"}
ROWS = [
    (TWARC | {"referenced_tweets.replied_to.id": "1", "conversation_id": "7"}, "reply", "1", "7"),
    (TWARC | {"referenced_tweets.retweeted.id": "1"}, "retweet", "1", None),
    (TWARC | {"referenced_tweets.quoted.id": "1"}, "quote", "1", None),
    (HYDRATOR | {"retweet_id": 1.0}, "retweet", "1", None),
    (HYDRATOR | {"in_reply_to_status_id": 1, "quote_id": 5}, "reply", "1", None),
    (HYDRATOR | {"in_reply_to_status_id": -1, "retweet_id": 0}, "post", None, None),
    (TWINT | {"conversation_id": 2}, "post", None, None),
    (TWINT | {"conversation_id": 1}, "reply", None, "1"),
    (TWINT | {"conversation_id": 2, "quote_url": "https://x.com/a/status/1"}, "quote", "1", None),
    (
        {"id": 2, "date": TEN, "rawContent": "a", "user.id": 9, "inReplyToTweetId": 1},
        "reply",
        "1",
        None,
    ),
    (
        {"id": "2", "created_utc": TEN_MS / 1000, "body": "a", "author": "9"}
        | {"parent_id": "t1_k", "link_id": "t3_q"},
        *("reply", "k", "q"),
    ),
    (
        {"id": 2, "timestamp": TEN, "title": "a", "selftext": "[removed]", "author": 9},
        "post",
        None,
        None,
    ),
    ({"Tweet Id": 2, "Datetime": TEN, "Text": "a", "User ID": 9, "meta": 1}, "post", None, None),
    (
        {"id": " 2 ", "parent_id": " 1.0", "root_id": "NaN", "kind": " Reply", "text": "a"}
        | {"created_at": f" {TEN} ", "author_id": 9.0, "edit_id": "", "expected_size": ""},
        *("reply", "1", None),
    ),
    (HYDRATOR | {"parent_id": None, "conversation_id": "chat-1", "title": "b"}, "post", None, None),
]


@both_layouts
@pytest.mark.parametrize(("row", "kind", "parent", "root"), ROWS)
def test_the_usual_names(tmp_path, caplog, write, row, kind, parent, root):
    (post,), tally = read_path(saved(tmp_path, write([row])))
    tally.report(1, 0)
    assert (post.id, post.kind, post.parent_id, post.root_id) == ("2", kind, parent, root)
    assert (post.created_ms, post.author, post.text) == (TEN_MS, "9", "a" * (kind != "retweet"))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_nested_copy_starts_its_cascade(tmp_path):
    source = {"id": 1, "date": TEN, "rawContent": "a", "user": {"id": 8}, "retweetedTweet": None}
    found = read(tmp_path, as_lines([source | {"id": 2, "retweetedTweet": source}]))
    assert [(p.id, p.parent_id, p.author) for p in found] == [("1", None, "8"), ("2", "1", "8")]


def test_a_retweet_that_names_no_post_is_no_source(tmp_path):
    rows = [
        {"id": 1, "text": "a", "is_retweet": True},
        {"tweet": {"id_str": "2", "full_text": "RT @a"}},
    ]
    assert read_path(saved(tmp_path, as_lines(rows)))[1].ignored == {"retweet_without_target": 2}


@given(
    st.integers(10**15, 2**63),
    st.sampled_from(["{:.1f}", "{:.2f}", "{:e}", "{:.2E}", "{:.0e}", "{!r}", "{:,.0f}"]),
    st.sampled_from([("", ""), ("+", ""), (".", ",")]),
    st.sampled_from(["id", "parent_id", "root_id", "in_reply_to_status_id"]),
)
def test_any_spelling_of_a_rounded_id_is_refused(number, spelling, change, field):
    for rounded in (float(number), spelling.format(float(number)).replace(*change)):
        with pytest.raises(Rejected, match="rounded"):
            decode(json.dumps({"id": "1", field: rounded}).encode(), 0)


@pytest.mark.parametrize("sound", ["12e45", "1e5", "1.5", "1900000000000000000", "t3_a"])
def test_an_id_that_only_looks_like_a_float_is_kept(sound):
    assert decode(json.dumps({"id": sound}).encode(), 0)[0].id == sound


OWN = [
    {"id": "row 1", "Key": "a", "Words": "Made up", "When": TEN, "answers_to": None, "text": "no"},
    {"id": "row 2", "Key": "b", "Words": "Is it?", "When": TEN, "answers_to": "a", "text": "no"},
]


@both_layouts
def test_column_names_the_rest(tmp_path, write):
    chosen = {"id": "key", "text": "Words", "created_at": "When", "parent_id": "answers_to"}
    found = [
        (p.id, p.parent_id, p.text, p.created_ms) for p in read(tmp_path, write(OWN), **chosen)
    ]
    assert found == [("a", None, "Made up", TEN_MS), ("b", "a", "Is it?", TEN_MS)]
    with pytest.raises(InputError, match="--column text=Wrods: the input has no such"):
        read(tmp_path, write(OWN), text="Wrods")
    (post,) = read(tmp_path, write([{"id": 1, "date": "1/2/2027"}]), created_at="")
    assert not post.dated


def test_column_reaches_into_nested_json_and_spares_notices(tmp_path):
    status = {"id_str": "2", "full_text": "no", "en": {"text": "a"}, "user": {"id_str": "9"}}
    rows = [status | {"quoted_status": {"id_str": "1"}}, {"delete": {"status": {"id_str": "2"}}}]
    post, delete = read(tmp_path, as_lines(rows), text="en.text")
    assert (post.kind, post.parent_id, post.text, post.author) == ("quote", "1", "a", "9")
    assert delete.kind == "delete"
    tweet = {"id": "2", "en": "a", "referenced_tweets": [{"type": "replied_to", "id": "1"}]}
    (post,) = read(tmp_path, as_lines([tweet]), text="en")
    assert (post.kind, post.parent_id, post.text) == ("reply", "1", "a")


@both_layouts
def test_a_file_may_hold_only_accounts_to_delete(tmp_path, write):
    (post,) = read(tmp_path, write([{"kind": "delete", "author_id": 9}]))
    assert (post.id, post.kind) == ("9", "delete_account")


@both_layouts
def test_column_holds_for_labels_and_sheets(tmp_path, write):
    path = saved(tmp_path, write([{"Post": 7, "Verdict": "false", "tweet": "Made up"}]))
    columns = Columns({"cascade_id": "Post", "label": "verdict"})
    ((check, _, _),) = read_checks(path, columns=columns)
    assert (check.cascade_id, check.label, check.text) == ("7", "false", None)
    (cascade,) = read_sheet(path, {}, columns)
    assert (cascade.source.text, cascade.label) == ("Made up", "false")


@both_layouts
def test_what_may_have_been_missed_is_named(tmp_path, caplog, write):
    rows = [{key: row[key] for key in ("id", "Words", "When", "answers_to")} for row in OWN]
    read_path(saved(tmp_path, write(rows)))[1].report(2, 0)
    text, time, parent = [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]
    assert "2 posts have no text" in text
    assert "2 posts have no time" in time
    assert "Words, When" in text
    assert "parents: answers_to" in parent


def test_json_with_no_id_names_its_keys(tmp_path):
    with pytest.raises(InputError, match=r"--column id=NAME\. Its keys are key, words"):
        read_path(saved(tmp_path, '{"key": 1, "words": "a"}'))[1].report(0, 0)


CHAIN = {"101": ("post", None), "203": ("reply", "101"), "307": ("reply", "203")}
PAIR = dict(list(CHAIN.items())[:2])
RIGHT = {
    "01-twarc2-export.csv": PAIR | {"307": ("retweet", "101"), "409": ("quote", "101")},
    "02-hydrator-export.csv": PAIR | {"307": ("retweet", "101")},
    "03-twint-export.csv": PAIR,
    "04-akkoma-quote.jsonl": {
        "bQ1": ("post", None),
        "bQ2": ("quote", "bQ1"),
        "bQ3": ("quote", "bQ1"),
    },
    "05-mastodon-cw.jsonl": {"501": ("post", None), "502": ("reply", "501")},
    "13-sci-id-no-plus.csv": {"101": ("post", None)},
    **dict.fromkeys(("16-back-to-back.json", "17-tweets.js", "18-stream-grab.json.bz2"), CHAIN),
    **dict.fromkeys(("19-stream.jsonl.zst", "20-stream-grab.tar.gz", "22-snscrape.jsonl"), CHAIN),
    "23-reddit.jsonl": {"q1x": ("post", None), "k1": ("reply", "q1x"), "k2": ("reply", "k1")},
    "24-date-column.csv": {"101": ("post", None), "203": ("post", None)},
    "25-getPostThread.json": {"t/a": ("post", None), "t/b": ("reply", "t/a")},
    "26-mastodon-context.json": {"501": ("post", None), "503": ("reply", "501")},
    **dict.fromkeys(("30-pandas-nan.jsonl", "31-kind-case.jsonl"), PAIR),
}


@pytest.mark.parametrize("name", RIGHT)
def test_sample_exports(name):
    cascades = FileRun.cascades(read_sources([real_data(f"samples/exports/{name}")]))
    posts = [post for cascade in cascades.values() for post in cascade.posts.values()]
    above = {post.id: post.parent_id or post.root_id for post in posts}
    found = {p.id[-3:]: (p.kind, above[p.id] and above[p.id][-3:]) for p in posts}
    assert found == RIGHT[name]
    assert len(cascades) == sum(post.kind == "post" for post in posts)
    assert all(post.text or post.kind == "retweet" for post in posts)
    assert all(post.dated for post in posts) or name.startswith("31")


def test_the_manual_lists_every_usual_name():
    manual = (Path(__file__).parents[2] / "docs/files.md").read_text().lower()
    assert not [name for name in names.SPELLINGS.values() if f"`{name.lower()}`" not in manual]
