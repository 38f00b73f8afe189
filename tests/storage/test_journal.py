import json
from pathlib import Path

import msgspec
import pytest

from rumornet.cascade.post import Post
from rumorwatch.errors import StateError
from rumorwatch.pipeline.messages import Arrive, Message, ScoreRequest
from rumorwatch.pipeline.shard import Shard
from rumorwatch.settings import Rules
from rumorwatch.storage import wire
from rumorwatch.storage.journal import Journal
from tests.made_up import chain, fixed_growth, source, star


class Writer:
    def __init__(self, table):
        self.table, self.written = table, 0
        self.journal = Journal(table, "state", 1)
        self.shard = Shard(self.journal.restore(), Rules(), fixed_growth(2), 0, 1)

    def add(self, posts, commit=True):
        self.shard.handle([Arrive(post, 0) for post in posts], 0, 0)
        step = self.journal.record(self.shard.state, self.journal.next_offset + 1)
        pages = step.pages | (step.commit if commit else {})
        self.written += sum(map(len, pages.values()))
        self.table.update(pages)
        for key in step.obsolete if commit else ():
            self.table.pop(key, None)


def restored_size(table):
    return Journal(table, "state", 1).restore().cascades["s"].size


def test_bytes_grow_with_the_posts_and_not_their_square():
    writer = Writer({})
    writer.add([source()])
    for start in range(1, 60_000, 20):
        writer.add(star("s", 20, start))
    assert restored_size(writer.table) == 60_001
    assert writer.written < 60_000 * 150
    assert len(writer.table) < 2000


def test_the_longest_posts_never_make_an_oversized_page():
    wide = "\N{SHARK}"
    root = wide * 256
    posts = [Post(f"{n}{wide * 250}", n, "reply", root, wide * 2000, root) for n in range(400)]
    writer = Writer({})
    writer.add([source(root), *posts])
    assert max(map(len, writer.table.values())) < wire.MAX_PACK_BYTES + 100


def test_a_step_without_its_last_page_is_ignored():
    writer = Writer({})
    writer.add([source(), *star("s", 9)])
    writer.add(star("s", 9000, start=10), commit=False)
    assert len(writer.table) > 2
    assert restored_size(writer.table) == 10


def test_a_worker_that_lost_its_partition_cannot_damage_the_new_owners_state():
    table = {}
    stale = Writer(table)
    stale.add([source()])
    owner = Writer(table)
    owner.add(star("s", 5))
    owner.add(star("s", 5, start=6))
    stale.add(star("s", 5))
    stale.journal.start_anew()
    stale.add([])
    owner.add([])
    assert restored_size(table) == 11


def test_a_chain_with_a_missing_page_is_not_used():
    writer = Writer({})
    for posts in ([source()], star("s", 2), star("s", 2, start=3)):
        writer.add(posts)
    del writer.table[list(writer.table)[1]]
    assert (restored_size(writer.table), Journal(writer.table, "state", 1).next_offset) == (1, 1)


def test_the_rest_of_a_chain_shows_that_its_start_is_missing():
    writer = Writer({})
    writer.add([source()])
    writer.table.clear()
    writer.add(star("s", 2))
    rest = Journal(writer.table, "state", 1)
    assert (rest.next_offset, rest.furthest) == (0, 2)


def test_an_unknown_format_or_partition_count_is_refused_by_name():
    writer = Writer({})
    writer.add([source()])
    with pytest.raises(StateError, match="written for 1 partitions and now has 8"):
        Journal(writer.table, "state", 8)
    with pytest.raises(StateError, match="state holds a record of format 9"):
        Journal({key: b"\x09" + page[1:] for key, page in writer.table.items()}, "state", 1)


def test_state_that_format_1_stored_still_opens_whole():
    """The file holds made-up posts. Never regenerate it: it stands for users' topics."""
    pages = json.loads((Path(__file__).parent / "stored/state_format_1.json").read_text())
    state = Journal(
        {bytes.fromhex(k): bytes.fromhex(v) for k, v in pages.items()}, "s", 1
    ).restore()
    cascade = state.cascades["s"]
    assert list(cascade.posts.values()) == [source(expected_size=20), *chain("s", 5)]
    assert (cascade.standing.revision, cascade.standing.progress.checkpoint) == (2, 0.3)
    assert (state.links["s-5"], state.pending, list(state.expired)) == ("s", {"x", "z"}, ["old"])
    assert state.cascades["y"].standing.waiting
    assert state.clock.now == 239.5


def test_checks_deletes_mail_and_requests_that_format_1_stored_still_open():
    """Never regenerate this file either."""
    stored = json.loads((Path(__file__).parent / "stored/topics_format_1.json").read_text())
    pages = {bytes.fromhex(key): bytes.fromhex(page) for key, page in stored["pages"].items()}
    state = Journal(pages, "state", 1).restore()
    cascade = state.cascades["a"]
    assert (cascade.size, cascade.posts["r"].text, cascade.deleted("q")) == (8, "new", True)
    assert (list(state.deleted), state.revision_base) == (["q", "unseen"], 1000)
    assert [check.label for check in state.checks.values()] == ["false", "true"]
    assert state.source_copies["a"].text == cascade.source.text
    assert state.cascades["b"].standing.finding.basis == "match"

    mail = wire.load(bytes.fromhex(stored["mail"]), msgspec.msgpack.Decoder(list[Message]), "mail")
    assert [type(message).__struct_config__.tag for message in mail] == list(range(11))
    assert mail[5].evidence.replies[0].id == "r"
    request = wire.load(bytes.fromhex(stored["request"]), msgspec.msgpack.Decoder(ScoreRequest), "")
    assert (request.look.revision, request.claims[0].text) == (1001, request.view.source_text)
