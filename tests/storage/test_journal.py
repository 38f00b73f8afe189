import msgspec
import pytest

from rumornet.cascade.post import Post
from rumorwatch.errors import DataLostError, StateError
from rumorwatch.formats.posts import edit
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.settings import Memory
from rumorwatch.storage import wire
from rumorwatch.storage.journal import Journal
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import Cluster, Log, Worker, finish
from tests.made_up import source, star


def saved(*steps, **options):
    cluster = Cluster(shards=1, **options)
    for posts in steps:
        cluster.publish(posts)
        cluster.save()
    return cluster


def size_without_the_disk(cluster):
    cluster.restart()
    return cluster.cascades()["s"].size


def test_bytes_grow_with_the_posts_and_not_their_square():
    steps = [star("s", 20, start) for start in range(1, 8000, 20)]
    cluster = saved([source()], *steps, memory=Memory())
    assert size_without_the_disk(cluster) == 8001
    assert len(cluster.state[0].held()) < 8000 * 150


def test_the_longest_posts_never_make_an_oversized_record():
    wide = "\N{SHARK}"
    root = wide * 256
    posts = [
        Post(f"{n}{wide * 250}", n, "reply", root, f"{n % 32}{wide * 1998}", root)
        for n in range(300)
    ]
    cluster = saved([source(root, text=wide * 2000), *posts], memory=Memory())
    cluster.check(
        *(
            FactCheck(
                f"{n}{root}", (n, 0, 0), "false", None, f"ferry sank {wide * 1989}", wide * 2000
            )
            for n in range(9)
        )
    )
    cluster.publish([edit(root, 1, f"ferry sank {wide * 1989}")])
    cluster.wait(31)  # the cluster checks the size of each record
    request = cluster.requests[-1]
    assert (cluster.relater().counts().claims, request.view) == (9, cluster.cascades()[root].view())
    whole = msgspec.structs.replace(request, reply_ids=[root] * len(request.reply_ids))
    assert len(msgspec.msgpack.encode(whole)) > wire.MAX_RECORD_BYTES


def test_a_step_without_all_of_its_pages_is_ignored():
    cluster = saved([source(), *star("s", 9)], memory=Memory())
    log = cluster.state[0]
    whole = len(log.records)
    cluster.publish(star("s", 2000, start=10), settle=False)
    cluster.workers[0].read(cluster.mail[0], 2000)
    cluster.save()
    assert len(log.records) > whole + 2
    del log.records[-1]
    assert size_without_the_disk(cluster) == 10
    cluster.settle()
    cluster.save()
    assert size_without_the_disk(cluster) == 2010


def test_of_two_workers_the_first_to_save_wins_and_the_other_finds_out():
    cluster = saved([source()])
    stale, owner = cluster.workers[0], Worker(cluster, 0, MemoryStore())
    cluster.publish(star("s", 5), settle=False)
    for worker, count in ((owner, 5), (stale, 2)):
        worker.read(cluster.mail[0], count)
        finish(worker.shards.save())
    assert (owner.hosted is not None, stale.hosted) == (True, None)
    assert size_without_the_disk(cluster) == 6


def test_a_worker_with_its_disk_reads_only_what_it_lacks():
    cluster = saved(*([source(f"s{n}")] for n in range(50)))
    store, log, reads = cluster.workers[0].store, cluster.state[0], []
    read = log.read
    log.read = lambda start, end: reads.append(end - start) or read(start, end)
    assert len(Worker(cluster, 0, store).hosted.shard.state.cascades) == 50
    assert reads == [1]


def test_a_disk_from_another_topic_of_the_same_name_is_not_used():
    store = saved([source("old")]).workers[0].store
    cluster = saved([source("new")], [source("newer")])
    assert set(Worker(cluster, 0, store).hosted.shard.state.cascades) == {"new", "newer"}


def test_a_sweep_makes_the_older_log_needless_and_a_deeper_cut_is_named():
    cluster = saved([source(), *star("s", 400)])
    cluster.stored()
    assert cluster.state[0].start > 0
    assert size_without_the_disk(cluster) == 401
    cluster.state[0].start += 1
    with pytest.raises(DataLostError, match=r"no longer has its oldest pages.*--rebuild"):
        cluster.restart()


def test_an_unknown_format_or_partition_count_is_refused_by_name():
    with pytest.raises(StateError, match="written for 1 partitions and now has 8"):
        Journal(MemoryStore(), saved([source()]).state[0], "state", 8)
    (log := Log()).append(b"\x09later", 0)
    with pytest.raises(StateError, match="state holds a record of format 9"):
        Journal(MemoryStore(), log, "state", 1)
