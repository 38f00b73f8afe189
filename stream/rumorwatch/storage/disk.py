"""A worker's copy of its shards' state, in RocksDB. It is only a cache of the state topic."""

import fcntl
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

import rocksdict

from rumorwatch.errors import DiskError
from rumorwatch.settings import Memory

_OPEN_FILES = 500
_PAST_EVERY_KEY = b"\xff"  # a key starts with a letter


class Disk:
    """Takes the first slot of `folder` that no other process has, so workers can share a folder."""

    def __init__(self, folder: Path, memory_bytes: int) -> None:
        self._folder = folder
        self._purging = threading.Lock()
        with _failures(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path, self._lock = next(
                (path, lock) for slot in count() if (lock := _lock(path := folder / str(slot)))
            )
            try:
                self._db = _open(self._path, memory_bytes)
            except Exception:  # whatever is wrong with the copy, Kafka can give another
                shutil.rmtree(self._path, ignore_errors=True)
                self._db = _open(self._path, memory_bytes)

    def store(self, shard: int) -> ShardStore:
        return ShardStore(self._db, shard.to_bytes(2), self._path)

    def size(self) -> int:
        return self._db.property_int_value("rocksdb.total-sst-files-size") or 0

    def purge(self, every_s: float) -> None:
        """If it is time, rewrite the files without what was deleted, and clear abandoned slots."""
        stamp = self._path.with_suffix(".purged")
        with _failures(self._path):
            if stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < every_s:
                return
            stamp.touch()
        options = rocksdict.CompactOptions()
        options.set_exclusive_manual_compaction(False)
        options.set_bottommost_level_compaction(
            rocksdict.BottommostLevelCompaction.force_optimized()
        )
        with self._purging, _failures(self._path):
            self._db.compact_range(None, None, options)
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                idle = path.is_dir() and time.time() - path.stat().st_mtime > every_s
                if idle and path.name.isdecimal() and (lock := _lock(path)):
                    with lock:
                        shutil.rmtree(path)

    def close(self) -> None:
        with self._lock, suppress(Exception):  # what is not written now is read from Kafka again
            self._db.cancel_all_background(True)
            with self._purging:
                self._db.close()


def temporary_store(memory: Memory) -> ShardStore:
    """Its files go when it does."""
    cleanup = ExitStack()
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rumorwatch-")))
    store = (disk := Disk(folder, memory.disk_cache)).store(0)
    cleanup.callback(disk.close)
    weakref.finalize(store, cleanup.close)
    return store


class ShardStore:
    def __init__(self, db: rocksdict.Rdict, prefix: bytes, path: Path) -> None:
        self._db, self._prefix, self._path = db, prefix, path

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._db.get(self._prefix + key)
        except Exception as error:
            raise _failure(self._path, error) from error
        return value

    def scan(self, prefix: bytes, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        options, start = rocksdict.ReadOptions(), self._prefix + prefix
        # Without a bound, the last step would walk every deleted key that follows.
        options.set_iterate_upper_bound(start + _PAST_EVERY_KEY * 32)
        first, cut = max(start, self._prefix + after + b"\0"), len(self._prefix)
        with _failures(self._path):
            cursor = self._db.iter(options)
            cursor.seek(first)
            while cursor.valid():
                yield cursor.key()[cut:], cursor.value()
                cursor.next()
            cursor.status()

    def write(self, changes: Mapping[bytes, bytes | None]) -> None:
        batch, prefix = rocksdict.WriteBatch(raw_mode=True), self._prefix
        put, delete = batch.put, batch.delete
        for key in sorted(changes):  # the write buffer takes keys in order several times faster
            if (value := changes[key]) is None:
                delete(prefix + key)
            else:
                put(prefix + key, value)
        with _failures(self._path):
            self._db.write(batch, _without_log())

    def clear(self) -> None:
        if next(self.scan(b""), None):
            with _failures(self._path):
                self._db.delete_range(self._prefix, self._prefix + _PAST_EVERY_KEY, _without_log())


def _open(path: Path, memory_bytes: int) -> rocksdict.Rdict:
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(rocksdict.Cache(memory_bytes // 2))
    table.set_bloom_filter(10, False)  # nearly every id that is looked up is new
    # In pieces and in the cache, or indexes and filters would grow with the state.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_cache_index_and_filter_blocks(True)
    table.set_pin_top_level_index_and_filter(True)
    table.set_block_size(8192)
    options = rocksdict.Options(raw_mode=True)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(memory_bytes // 4)
    options.set_max_write_buffer_number(2)
    options.set_memtable_prefix_bloom_ratio(0.02)
    options.set_memtable_whole_key_filtering(True)
    options.set_compaction_style(rocksdict.DBCompactionStyle.universal())
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_max_open_files(_OPEN_FILES)
    options.set_keep_log_file_num(1)
    return rocksdict.Rdict(str(path), options)


def _without_log() -> rocksdict.WriteOptions:
    """A crash then loses the latest writes, whole and in order, and the state topic has them."""
    options = rocksdict.WriteOptions()
    options.disable_wal = True  # type: ignore[method-assign,assignment]
    return options


def _lock(slot: Path) -> IO[bytes] | None:
    file = slot.with_suffix(".lock").open("wb")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


@contextmanager
def _failures(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rocksdict raises nothing narrower
        raise _failure(path, error) from error


def _failure(path: Path, error: Exception) -> DiskError:
    return DiskError(
        f"cannot keep state in {path}: {error}. Make room there, or give a worker another "
        "--state-dir. The folder is only a copy, and may be deleted"
    )
