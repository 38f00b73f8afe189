import os
import resource
import signal
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.errors import DiskError
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.storage.disk import Disk

KEYS = st.builds(bytes.__add__, st.sampled_from([b"a", b"n"]), st.binary(max_size=2))
SECRET = "\N{SHARK} qzj xkv".encode()


def opened(folder):
    return closing(Disk(folder, 2**23))


def files_hold(folder, text):
    return any(text in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("disk")) as disk:
        for shard in (0, 2):
            disk.store(shard).write({b"a": b"another shard's"})
        yield disk


@settings(max_examples=50)
@given(st.lists(st.dictionaries(KEYS, st.none() | st.binary(max_size=3))), KEYS)
def test_it_acts_as_the_store_in_memory_does(disk, writes, key):
    real, plain = disk.store(1), MemoryStore()
    real.clear()
    for changes in writes:
        real.write(changes)
        plain.write(changes)
    assert real.get(key) == plain.get(key)
    for arguments in ((b"",), (key[:1],), (key[:1], key), (b"", key)):
        assert list(real.scan(*arguments)) == list(plain.scan(*arguments))


def test_workers_share_a_folder_and_find_their_copy_again(tmp_path):
    with opened(tmp_path) as first, opened(tmp_path) as second:
        first.store(0).write({b"a": b"1"})
        assert second.store(0).get(b"a") is None
    with opened(tmp_path) as again:
        assert again.store(0).get(b"a") == b"1"
    (tmp_path / "0/CURRENT").write_text("damaged")
    with opened(tmp_path) as empty:
        assert empty.store(0).get(b"a") is None


def test_a_purge_leaves_no_deleted_text_here_or_in_an_abandoned_slot(tmp_path):
    with opened(tmp_path) as first, opened(tmp_path) as second:
        for disk in (first, second):
            disk.store(0).write({b"a": SECRET, b"b": b"kept"})
    assert files_hold(tmp_path / "0", SECRET)
    os.utime(tmp_path / "1", (0, 0))
    with opened(tmp_path) as disk:
        disk.store(0).write({b"a": None})
        disk.purge(60)
        assert not files_hold(tmp_path, SECRET)
        assert disk.store(0).get(b"b") == b"kept"


def test_a_disk_that_takes_no_more_is_named_with_the_remedy(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with opened(tmp_path) as disk:
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
        try:
            with pytest.raises(DiskError, match=f"{tmp_path}.*too large.*--state-dir"):
                for number in range(200):
                    disk.store(0).write({b"a%d" % number: os.urandom(2**18)})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
