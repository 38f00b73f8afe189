"""What a shard knows of one id that it owns, and the record that holds it."""

import math

import msgspec

from rumornet.cascade.amendments import Amendments
from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.pipeline.lifecycle import Standing
from rumorwatch.pipeline.shelves import Shelf, Shelves, encode

POSTS_IN_NODE = 8
"""A cascade with more has a record for each post, so that one more costs the same at any size."""

decode_post = msgspec.msgpack.Decoder(Post).decode
decode_id = msgspec.msgpack.Decoder(str).decode


class Node(msgspec.Struct, gc=False):
    above: str | None = None
    """The ancestor that its post named, if that has arrived and is a response."""
    author: int | None = None
    shortcut: str | None = None
    """A higher ancestor than `above`."""
    is_edit: bool = False
    standing: Standing | None = None
    cascade: Cascade | None = None
    """The posts that have come to rest under this id."""
    timer: int = 0
    """The serial number of the one timer that counts."""
    due: float = math.inf
    deleted_at: float | None = None
    deleted_through_ms: float = 0
    """For an account: posts that it writes later are kept, since it may have come back."""
    told_wording: int | None = None
    """Once a check has named it: a hash of its source's text as the relater last heard it."""


class _Shelved(msgspec.Struct, array_like=True, gc=False):
    shelf: bytes
    size: int
    retweets: int
    newest_ms: int
    source: Post | None
    amended: bool


class _Record(msgspec.Struct, array_like=True, gc=False):
    """Stored by position: add fields at the end, with a default."""

    above: str | None = None
    author: int | None = None
    shortcut: str | None = None
    is_edit: bool = False
    standing: Standing | None = None
    posts: list[Post] | None = None
    timer: int = 0
    due: float = math.inf
    shelved: _Shelved | None = None
    deleted_at: float | None = None
    deleted_through_ms: float = 0
    told_wording: int | None = None


_decode_record = msgspec.msgpack.Decoder(_Record).decode


def dump_node(node: Node) -> bytes | None:
    """None if there is nothing to remember."""
    if node.standing is None and node.deleted_at is None and node.told_wording is None:
        if node.above is None:
            return None
        return encode((node.above, node.author, node.shortcut, node.is_edit))  # a record's start
    posts = shelved = None
    if (cascade := node.cascade) is not None:
        if type(cascade.posts) is Shelf:
            counts = (cascade.size, cascade.retweets, cascade.newest_ms)
            amended = cascade.amendments is not None
            shelved = _Shelved(cascade.posts.prefix, *counts, cascade.source, amended)
        else:
            posts = list(cascade.posts.values())
    return encode(
        _Record(
            *(node.above, node.author, node.shortcut, node.is_edit, node.standing, posts),
            *(node.timer, node.due, shelved, node.deleted_at, node.deleted_through_ms),
            node.told_wording,
        )
    )


def load_node(stored: bytes, shelves: Shelves) -> Node:
    record = _decode_record(stored)
    cascade = None if record.posts is None else Cascade(record.posts)
    if shelved := record.shelved:
        cascade = Cascade()
        cascade.posts = shelves.open(shelved.shelf, decode_post)
        cascade.size, cascade.retweets = shelved.size, shelved.retweets
        cascade.newest_ms, cascade.source = shelved.newest_ms, shelved.source
        if shelved.amended:
            cascade.amendments = Amendments(shelves.open(amended_prefix(shelved.shelf), decode_id))
    return Node(
        *(record.above, record.author, record.shortcut, record.is_edit, record.standing, cascade),
        *(
            record.timer,
            record.due,
            record.deleted_at,
            record.deleted_through_ms,
            record.told_wording,
        ),
    )


def shelve(cascade: Cascade, shelves: Shelves, serial: int) -> None:
    """Give each of its posts and amendments a record, if they have none yet."""
    if type(cascade.posts) is not Shelf:
        posts = Shelf(shelves, b"p" + serial.to_bytes(6), decode_post, new=True)
        posts.update(cascade.posts)
        cascade.posts = posts
    if cascade.amendments and type(cascade.amendments.latest) is not Shelf:
        latest = Shelf(shelves, amended_prefix(cascade.posts.prefix), decode_id, new=True)
        latest.update(cascade.amendments.latest)
        cascade.amendments.latest = latest


def amended_prefix(posts_prefix: bytes) -> bytes:
    return b"e" + posts_prefix[1:]
