"""Files as people save them. Every post is made up."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumornet.cascade.post import Post
from rumorwatch import formats
from rumorwatch.errors import InputError
from rumorwatch.sources import json_records
from rumorwatch.sources.checks import standing_labels
from rumorwatch.sources.inputs import read_sources
from tests.sources.reading import read

TEN_MS = 1798884007000
TEXT = 'The "ferry", they say;\n{has} [sunk]\t\\ \u2028 \N{SHARK}'
POSTS = [
    Post("520000000000000001", TEN_MS, text=TEXT),
    Post("2", TEN_MS, "reply", "520000000000000001", "NULL"),
    Post("3", TEN_MS, "retweet", "2"),
]


def events(time="2027-01-02T10:00:07Z"):
    return [
        {"id": p.id, "parent_id": p.parent_id, "created_at": time, "text": p.text} for p in POSTS
    ]


def table(header=("id", "parent_id", "created_at", "text"), time="2027-01-02 10:00:07", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(event.values() for event in events(time))])
    return text.getvalue()


JSON_LINES = "".join(json.dumps(event) + "\n" for event in events())
LAYOUTS = {
    "lines": JSON_LINES,
    "windows lines": "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n").rstrip(),
    "old mac lines": JSON_LINES.replace("\n", "\r"),
    "array": json.dumps(events()),
    "indented array": "\ufeff" + json.dumps(events(), indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(event, indent=1) for event in events()),
    "back to back": JSON_LINES.replace("}\n", "}"),
    "joined files": JSON_LINES.replace("}\n", "}", 1),
    "array by lines": JSON_LINES.replace("}\n{", "},\n{"),
    "account archive": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": e} for e in events()]),
    "pandas lines": JSON_LINES.replace("null", "NaN").replace(
        '"parent_id": "2"', '"parent_id": 2.0'
    ),
    "joined tables": table().replace("\r\n3,", "\r\nid,parent_id,created_at,text\r\n3,"),
    "csv": table(),
    "old mac csv": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "tsv": table(delimiter="\t"),
    "excel": "\ufeffsep=;\r\nMy posts\r\n\r\n"
    + table(("ID", "Parent ID", "CreatedAt", "Text"), "02.01.2027 10:00:07", delimiter=";")
    + ";;;\r\n",
    "pandas": table().replace("\r\n3,2,", "\r\n3,2.0,").replace("001,,", "001,NaN,"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_clean_files_posts(tmp_path, caplog, layout, pack):
    assert read(tmp_path, pack(LAYOUTS[layout].encode())) == POSTS
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "kept", "complaint"),
    [
        (JSON_LINES[:-20], 2, "line 3: rejected: Input data was truncated"),
        (JSON_LINES[20:], 2, "line 1: rejected"),
        (LAYOUTS["indented array"][:-30], 2, "line 14: rejected"),
        ('[{"id": 1},\n 7, "a",\n{"id": 2}]', 2, "line 2: rejected"),
        ("id,parent_id\n1,\n5.2E+17,1\n3,1", 2, "line 3: rejected: the id 5.2E+17 was rounded"),
        ("id,parent_id\n1,\n2,520000000000000000.0", 1, "was rounded"),
        ("id,text,parent_id\n1,a,\n2,b", 1, "line 3: rejected: the row has 2 cells"),
        ("id,text\n1,a, b\n2,c", 1, "line 2: rejected: the row has 3 cells"),
        (
            'id,text\n1,a\n2,"b\n3,c',
            1,
            "line 3: rejected: the quoting is broken from here to line 4",
        ),
        (b"id,text\n1,caf\xe9\n2,b", 1, "line 2: rejected: the row is not UTF-8"),
        ("id,created_at\n1,1/13/2027\n2,1/2/2027", 1, "line 3: rejected: `created_at` '1/2/2027'"),
        ("id,expected_size\n1,1.000", 0, "not a whole number"),
        ("id,created_at\n1,46389.41675", 0, "day number"),
        (
            b"x" * 2 * formats.MAX_RECORD_BYTES + b'\n{"id": 1}',
            1,
            "line 1: rejected: the record is",
        ),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_record_is_named_and_costs_no_other(tmp_path, caplog, content, kept, complaint):
    assert len(read(tmp_path, content)) == kept
    assert complaint in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table().encode("utf-16"), "is UTF-16"),
        (b"\xd0\xcf\x11\xe0", "is a workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not text"),
        ("<!DOCTYPE html>\n<p>Not found", "is HTML"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("window.YTD.direct_messages.part0 = [{}]", "its posts are in tweets.js"),
        ("My posts\nkey;words\n1;a", "--column id=NAME. Its columns seem to be key, words"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_of_another_kind_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_a_folder_is_read_whole_but_for_what_is_not_events(tmp_path):
    (tmp_path / "day").mkdir()
    files = {
        "day/a.csv": "id\n1",
        "b.jsonl": '{"id": 2}',
        ".hidden": "x",
        "a.png": "x",
        "labels.csv": "x",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    batches = read_sources([tmp_path], but=[tmp_path / "labels.csv"])
    assert [json.loads(line.value)["id"] for b in batches for line in b.lines] == [2, "1"]


VALUES = st.recursive(
    st.text('{}[]"\\\n, a'), lambda v: st.lists(v) | st.dictionaries(st.text("}a"), v), max_leaves=6
)


@given(
    st.lists(st.dictionaries(st.text('{"'), VALUES)), st.integers(1, 9), st.sampled_from([None, 1])
)
def test_an_array_splits_alike_wherever_its_chunks_end(objects, size, indent):
    data = json.dumps(objects, indent=indent).encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    lines = [line for part in json_records.by_object(chunks) for line in part]
    assert [json.loads(line.value) for line in lines] == objects


def test_a_line_of_objects_may_pass_the_limit_on_a_record(monkeypatch):
    monkeypatch.setattr(json_records, "MAX_RECORD_BYTES", 30)
    parts = json_records.by_line([b'{"id": 0}\n', *[b'{"id": 1}'] * 9, b'\n{"id": 2}'])
    found = [(line.number, json.loads(line.value)["id"]) for part in parts for line in part]
    assert found == [(1, 0), *[(2, 1)] * 9, (3, 2)]


def labels(tmp_path, text):
    (tmp_path / "labels").write_text(text, newline="")
    return {key: row.check.label for key, row in standing_labels(tmp_path / "labels").items()}


@pytest.mark.parametrize(
    "text",
    [
        "cascade_id,label\n1,false\n2,non-rumor\n",
        "\ufeffMy labels\r\n\r\nCascade ID; Label ;note\r\n1;FALSE;\r\n;;\r\n2;Non rumour;ok",
        'label\tcascade_id\n"false"\t"1"\nnon-rumor\t2\nfalse\t1',
        '{"cascade_id": 1, "label": false}\n\n{"cascade_id": "2", "label": "non-rumor"}',
        '[{"cascade_id": 1, "label": "false"}, {"cascade_id": 2, "label": "non-rumor"}]',
        "id,cascade_id,text,label\n,1,,true\n,1,,false\nk,3,,true\nk,,,withdraw\n"
        ",2,,non-rumor\n,,A b,true",
    ],
)
def test_label_files(tmp_path, text):
    assert labels(tmp_path, text) == {"1": "false", "2": "non-rumor"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,class\n1,false", "header row"),
        ("id,label\n1,false", "line 2: there is neither a cascade_id, a story_id nor a text"),
        ("cascade_id,label\n5.2E+17,false", r"line 2: the id 5.2E\+17 was rounded"),
        ("cascade_id,label\n1,fals", "line 2: unknown label 'fals'"),
        ('{"cascade_id": 1, "label": "false", "schema": 2}', "has schema 2"),
        ('{"cascade_id": 1, "label": "false"}\n{"casc', "line 2: Input data was truncated"),
    ],
)
def test_unusable_label_files_name_the_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        labels(tmp_path, text)
