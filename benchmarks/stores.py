"""Which embedded store suits a shard: the same reads and writes on each of three.

    pip install lmdb
    python -m benchmarks.stores [POSTS]

Each post has a random id as long as Bluesky's. It is looked for and not found, and then written.
"""

import multiprocessing
import random
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import rig

POSTS_PER_WRITE = 10_000


def rocksdb(folder):
    from rumorwatch.storage.disk import Disk

    disk = Disk(folder, 256 * 2**20)
    store = disk.store(0)
    return store.get, store.write, disk.close


def sqlite(folder):
    connection = sqlite3.connect(folder / "db")
    for pragma in ("journal_mode=WAL", "synchronous=OFF", "cache_size=-128000", "secure_delete=1"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("CREATE TABLE t (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID")

    def write(changes):
        with connection:
            connection.executemany("REPLACE INTO t VALUES (?, ?)", sorted(changes.items()))

    def get(key):
        return connection.execute("SELECT value FROM t WHERE key = ?", (key,)).fetchone()

    return get, write, connection.close


def lightning(folder):
    import lmdb

    environment = lmdb.open(str(folder), map_size=2**36, sync=False, readahead=False)
    reading = [environment.begin()]

    def write(changes):
        reading.pop().abort()
        with environment.begin(write=True) as transaction:
            transaction.cursor().putmulti(sorted(changes.items()))
        reading.append(environment.begin())

    return lambda key: reading[0].get(key), write, environment.close


def measure(open_store, posts):
    draw, process, spent = random.Random(0), psutil.Process(), 0
    with tempfile.TemporaryDirectory() as name:
        get, write, close = open_store(Path(name))
        for _ in range(posts // POSTS_PER_WRITE):
            ids = [draw.randbytes(35).hex().encode() for _ in range(POSTS_PER_WRITE)]
            changes = {key: key * 3 for key in ids}
            started = time.process_time()
            assert not any(map(get, ids))
            write(changes)
            spent += time.process_time() - started
        peak, written = rig.megabytes(process), process.io_counters().write_chars
        close()
    rig.show(open_store.__name__, f"{spent / posts * 1e6:.1f}", peak, written / posts)


if __name__ == "__main__":
    rig.show("store", "CPU microseconds a post", "peak MB", "bytes written a post, by write()")
    for each in (rocksdb, sqlite, lightning):
        count = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
        child = multiprocessing.Process(target=measure, args=(each, count))
        child.start()
        child.join()
