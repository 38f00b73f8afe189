"""Compressed files, archives and Parquet. Every post is made up."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from rumorwatch.errors import InputError
from rumorwatch.formats import MAX_RECORD_BYTES
from rumorwatch.sources.containers import zstd
from tests.sources.reading import read, read_path, saved
from tests.sources.test_files import JSON_LINES, POSTS, TEN_MS, events, table


def tar(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def long_zstd(content):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    return packer.compress(content) + packer.flush()


def as_parquet(rows, **options):
    parquet.write_table(pa.table(rows), out := io.BytesIO(), **options)
    return out.getvalue()


CLUTTER = {
    "__MACOSX/._a": b"\0\5",
    "README": b"Posts",
    "media/1.jpg": b"\xff\xd8\0",
    "like.js": b"w",
}
PACKS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": long_zstd,
    "two frames": lambda content: zstd.compress(content[:9]) + zstd.compress(content[9:]),
    "tar": lambda content: tar(CLUTTER | {"./day/a": content}),
    "tar.gz": lambda content: gzip.compress(tar({"a": content})),
    "tar of bz2": lambda content: tar({"a.bz2": bz2.compress(content)}),
    "zip": lambda content: zipped(CLUTTER | {"data/tweets.js": content}),
    "zip in a tar": lambda content: tar({"a.zip": zipped({"a": content})}),
}
LAYOUTS = {
    "lines": JSON_LINES.encode(),
    "csv": table().encode(),
    "parquet": as_parquet(
        pa.Table.from_pylist(events()).set_column(
            2, "date", pa.array([TEN_MS * 10**6 + 1] * 3, pa.timestamp("ns", "Europe/Paris"))
        )
    ),
}


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_container_gives_the_clean_files_posts(tmp_path, caplog, layout, pack):
    assert read(tmp_path, PACKS[pack](LAYOUTS[layout])) == POSTS
    assert not caplog.text


@pytest.mark.parametrize("content", [PACKS["zip"](LAYOUTS["csv"]), *LAYOUTS.values()], ids=len)
def test_a_pipe_that_gives_a_few_bytes_at_a_time(monkeypatch, content):
    class Pipe(io.BytesIO):
        def read1(self, _):
            return self.read(3)

        def seekable(self):
            return False

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(content)))
    assert read_path(Path("-"))[0] == POSTS


@pytest.mark.parametrize("pack", ["gzip", "bz2", "xz", "zstd", "tar.gz", "zip"])
def test_a_file_cut_off_anywhere_fails(tmp_path, pack):
    whole = PACKS[pack](LAYOUTS["csv"])
    for end in [len(whole) - 1, *random.Random(0).sample(range(10, len(whole)), 12)]:
        with pytest.raises(InputError, match="damaged or cut off"):
            read(tmp_path, whole[:end])


def test_a_tar_cut_between_its_files_fails_and_keeps_what_came_before(tmp_path):
    whole = tar({"a": LAYOUTS["lines"], "b": LAYOUTS["lines"]})
    for end in (1024, 1100, 1600):
        posts, tally = read_path(saved(tmp_path, whole[:end]))
        assert posts == POSTS
        with pytest.raises(InputError, match="damaged or cut off"):
            tally.check_whole()


def test_a_cut_off_table_keeps_its_whole_rows(tmp_path):
    rows = "id,text\n" + "".join(f"{n},made up {n}\n" for n in range(1000))
    posts, _ = read_path(saved(tmp_path, gzip.compress(rows.encode())[:-100]))
    assert len(posts) > 900
    assert all(post.text == f"made up {post.id}" for post in posts)


def test_an_unreadable_member_is_named_and_costs_no_other(tmp_path):
    files = {"a\x1b.xlsx": zipped({"[Content_Types].xml": b""}), "b": LAYOUTS["csv"]}
    posts, tally = read_path(saved(tmp_path, tar(files)))
    assert posts == POSTS
    with pytest.raises(InputError, match=r"events/a \.xlsx is a workbook"):
        tally.check_whole()


def test_an_archive_cannot_nest_for_ever(tmp_path):
    content = LAYOUTS["csv"]
    for _ in range(9):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="deep"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("start", "piece", "end"),
    [
        ("id,text\n1,a\n2,", "x" * 1000, "\n3,b\n"),
        ('id,text\n1,a\n2,"', "x" * 996 + "\n7,c", '"\n3,b\n'),
        ('{"id": 1}\n{"id": 2, "text": "', "x" * 1000, '"}\n{"id": 3}'),
        ('[{"id": 1}, {"id": 2, "text": "', "x" * 990 + '{\\"id\\":7}', '"}, {"id": 3}]'),
    ],
    ids=["cell", "cell of many lines", "line", "array"],
)
def test_a_huge_record_is_refused_in_bounded_memory(tmp_path, monkeypatch, start, piece, end):
    for module in ("formats", "sources.tables", "sources.json_records"):
        monkeypatch.setattr(f"rumorwatch.{module}.MAX_RECORD_BYTES", 100_000)
    path = saved(tmp_path, gzip.compress((start + piece * 10_000 + end).encode(), 1))
    tracemalloc.start()
    posts, tally = read_path(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([post.id for post in posts], tally.rejected) == (["1", "3"], {"too_large": 1})
    assert peak < 4_000_000


def test_a_cell_below_the_limit_is_read(tmp_path):
    (post,) = read(tmp_path, f'id,page,text\n1,"{"x" * 500_000}",a\n')
    assert post.text == "a"


def test_a_huge_parquet_cell_is_refused_unread(tmp_path):
    rows = {"id": [1, 2], "text": ["x" * 5 * MAX_RECORD_BYTES, "b"]}
    content = as_parquet(rows, compression="zstd", row_group_size=1)
    posts, tally = read_path(saved(tmp_path, content))
    assert ([post.id for post in posts], tally.rejected) == (["2"], {"too_large": 1})
    with pytest.raises(InputError, match="damaged or cut off"):
        read(tmp_path, content[:-9])
