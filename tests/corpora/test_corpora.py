import json
from collections import Counter

import pytest

from rumornet.corpora import pool, read_corpus
from rumornet.corpora.labelled import LabelledCascade
from rumornet.corpora.posts import read_set
from rumornet.errors import CorpusError
from tests.conftest import unpack
from tests.made_up import source


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def edges(cascade):
    start = cascade.source.created_ms
    return [
        (p.id, p.parent_id or p.root_id, p.kind, p.created_ms - start) for p in cascade.posts[1:]
    ]


def test_a_made_up_tree_with_a_late_root_a_repeat_a_loop_and_a_cycle(tmp_path):
    root, first, second = "['1', '700', '0.0']", "['2', '700', '1.5']", "['3', '701', '2.0']"
    pairs = [(root, first), (root, first), (first, first), (first, second), (second, root)]
    tree = "\n".join(f"{a}->{b}" for a, b in [*pairs, ("['ROOT', 'ROOT', '0.0']", root)])
    write(tmp_path, {"label.txt": "false:700\n", "source_tweets.txt": "700\tmade up URL\r\n"})
    with pytest.raises(CorpusError, match=r"700\.txt"):
        read_corpus(tmp_path)
    write(tmp_path, {"tree/700.txt": tree})
    (cascade,) = read_corpus(tmp_path)
    assert (cascade.label, cascade.source.text) == ("false", "made up URL")
    assert edges(cascade) == [
        ("700/2-700", "700", "retweet", 90_000),
        ("700/3-701", "700/2-700", "reply", 120_000),
    ]


def test_a_made_up_thread_with_a_repeated_source_and_a_missing_parent(tmp_path):
    def tweet(post_id, parent=None):
        time = f"Sat Jan 02 10:00:0{post_id} +0000 2027"
        return {"id_str": post_id, "created_at": time, "in_reply_to_status_id_str": parent}

    files = {"annotation.json": {"misinformation": 0, "true": "1"}, "reactions/._2.json": "\0"}
    files |= {"source-tweets/1.json": tweet("1", "0"), "reactions/1.json": tweet("1")}
    files |= {"reactions/2.json": tweet("2", "1"), "reactions/3.json": tweet("3", "9")}
    write(tmp_path / "flood-all-rnr-threads/rumours/1", files)
    (cascade,) = read_corpus(tmp_path)
    assert (cascade.label, cascade.story, cascade.source.parent_id) == ("true", "flood", None)
    assert edges(cascade) == [("1/2", "1", "reply", 1000), ("1/3", "1", "reply", 2000)]


def test_made_up_reposts_in_beijing_time_and_without_a_year(tmp_path):
    reposts = [
        {"mid": "b", "parent": "a", "text": "", "date": "01月01日 00:01"},
        {"mid": "a", "parent": "", "text": "真的吗", "date": "2012-12-31 23:59:30"},
    ]
    blog = {"text": "虚构", "time": "Mon Dec 31 23:59:00 +0800 2012"}
    write(tmp_path, {"original-microblog/1_s_2.json": blog, "rumor-repost/1_s_2.json": reposts})
    (cascade,) = read_corpus(tmp_path)
    assert cascade.label == "rumor"
    assert edges(cascade) == [("s/a", "s", "quote", 30_000), ("s/b", "s/a", "retweet", 120_000)]


def test_pooling_drops_the_overlap_and_joins_its_stories():
    members = [("1", "A", "x"), ("2", "A", "x"), ("2", "B", "y"), ("3", "B", "y"), ("4", "B", "z")]
    pooled = pool([LabelledCascade([source(i)], "true", corpus, s) for i, corpus, s in members])
    assert [(c.source.id, c.corpus, c.story) for c in pooled] == [
        *[("1", "A", "x"), ("2", "A", "x")],
        *[("3", "B", "x"), ("4", "B", "z")],
    ]


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(CorpusError, match="not an unpacked corpus"):
        read_corpus(tmp_path)


def test_real_twitter15(twitter15):
    cascades = read_corpus(twitter15)
    posts = [post for cascade in cascades for post in cascade.posts]
    assert (len(cascades), len(posts), len({post.id for post in posts})) == (1490, 599_196, 599_196)
    assert not any(post.expected_size for post in posts)


def test_a_real_pheme_event(pheme_event):
    labels = Counter(cascade.label for cascade in read_corpus(pheme_event))
    assert labels == {"non-rumor": 112, "unverified": 117, "false": 9}


def test_real_ced(tmp_path_factory):
    cascades = read_corpus(unpack(tmp_path_factory, "weibo_ced", "/30"))
    assert {cascade.label for cascade in cascades} == {"rumor", "non-rumor"}
    assert all(cascade.source.text and len(cascade.posts) > 1 for cascade in cascades)


def test_a_made_up_weibo_event(tmp_path):
    blogs = [
        {"mid": "1", "parent": None, "t": 100, "text": "虚构的消息"},
        {"mid": "2", "parent": "1", "t": 130, "text": "转发微博"},
        {"mid": "3", "parent": "2", "t": 160, "text": "真的吗"},
        {"mid": "4", "parent": "1", "t": 190},
    ]
    write(tmp_path, {"Weibo.txt": "eid:1\tlabel:1\t1 2 3 4\n", "Weibo/1.json": blogs})
    (cascade,) = read_corpus(tmp_path)
    assert (cascade.label, cascade.source.text) == ("rumor", "虚构的消息")
    assert edges(cascade) == [
        ("1/2", "1", "retweet", 30_000),
        ("1/3", "1/2", "quote", 60_000),
        ("1/4", "1", "retweet", 90_000),
    ]


def test_the_parts_of_lone_posts_share_no_story_and_the_test_part_is_latest(lone_posts):
    parts = ("tuning", "fitting", "test")
    for name in ("noted", "mide22", "fact_checked", "stance_covid"):
        rows = [read_set(lone_posts, name, part) for part in parts]
        groups = [{row.group for row in part} for part in rows]
        assert groups[0] and groups[2]
        assert sum(map(len, groups)) == len(set.union(*groups))
        assert sum(map(len, rows)) == len(read_set(lone_posts, name))
    times = [[row.created_at for row in read_set(lone_posts, "noted", part)] for part in parts]
    assert max(times[0]) < min(times[1]) <= max(times[1]) < min(times[2])
    tested = {row.group for row in read_set(lone_posts, "snopes_posts", "test")}
    assert not tested & {row.id for row in read_set(lone_posts, "snopes_claims", "tuning")}
