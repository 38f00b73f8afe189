"""The graph role on Quix Streams: decode, route, grow with durable state, and request scoring.

    python -m benchmarks.peers.quix_graph BROKER APP_ID STATE_FOLDER

Quix keeps state by record key, so a post goes round through a topic keyed by its ancestor. It is
spared our timers, deletes and cycles, and takes a view's posts by arrival. It gets our decoder and
our forecast, a state key for each post so that no value grows, and large commits.
"""

import sys

import msgspec
from quixstreams import Application
from quixstreams.models.serializers import Serializer
from quixstreams.state.rocksdb import RocksDBOptions

from benchmarks.peers.summary import Summary
from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.cascade.checkpoints import Checkpoints
from rumornet.cascade.post import Post
from rumornet.cascade.view import MAX_NODES, draw_view
from rumorwatch.formats import decode

encode, load = msgspec.msgpack.encode, msgspec.msgpack.decode
checkpoints = Checkpoints(read_manifest(DEFAULT_MODEL).forecast)


class LastField(Serializer):
    def __call__(self, record, ctx):
        return record[-1]


def main(broker, name, folder):
    app = Application(
        broker,
        consumer_group=name,
        auto_offset_reset="earliest",
        state_dir=folder,
        rocksdb_options=RocksDBOptions(dumps=encode, loads=load),
        commit_interval=5,
        consumer_poll_timeout=0.1,
        producer_extra_config={"linger.ms": 20},
        loglevel="WARNING",
    )
    raw, mail, requests = (
        app.topic(
            topic,
            value_deserializer="bytes",
            value_serializer=LastField(),
            key_deserializer="str",
            key_serializer="str",
        )
        for topic in (f"{name}.raw", f"{name}-mail", f"{name}-requests")
    )

    def arrive(value):
        return [(post.ancestor_id or post.id, encode(post)) for post in decode(value, 0)]

    def handle(value, key, timestamp, headers, state):
        """Returns (topic, key, value) for each record to send."""
        message = load(value, type=Post | str)
        standing = state.get("standing")
        if isinstance(message, str) or message.id == key:  # this key's own post has landed
            if standing is not None:
                return []
            landed = message if isinstance(message, str) else key
            state.set("standing", landed if isinstance(message, str) else encode(Summary(message)))
            return [("mail", landed, state.get(f"w{n}")) for n in range(state.get("waiting", 0))]
        if standing is None:
            waiting = state.get("waiting", 0)
            state.set(f"w{waiting}", value)
            state.set("waiting", waiting + 1)
            return []
        if isinstance(standing, str):
            return [("mail", standing, value)]
        return (
            []
            if state.exists(f"p{message.id}")
            else grow(key, load(standing, type=Summary), message, value, state)
        )

    def grow(key, cascade, post, value, state):
        state.set(f"p{post.id}", value if cascade.size >= MAX_NODES else 0)
        if cascade.size < MAX_NODES:
            state.set(f"n{cascade.size}", value)
        outputs = [("mail", post.id, encode(key))]
        if cascade.add(post, checkpoints):
            posts = [
                load(state.get(f"n{n}"), type=Post) for n in range(1, min(cascade.size, MAX_NODES))
            ]
            view = draw_view(
                cascade.source, posts, [p.parent_id for p in posts], cascade.size, cascade.age_ms
            )
            outputs.append(("requests", key, encode(view)))
        state.set("standing", encode(cascade))
        return outputs

    def key_of(record):
        return record[-2]

    app.dataframe(raw).apply(arrive, expand=True).to_topic(mail, key=key_of)
    outputs = app.dataframe(mail).apply(handle, stateful=True, metadata=True, expand=True)
    outputs.to_topic(lambda record, *_: mail if record[0] == "mail" else requests, key=key_of)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
