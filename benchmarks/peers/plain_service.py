"""The service built plainly: a Faust agent and Table, networkx, OpenVINO and PyG.

    python -m benchmarks.peers.plain_service BROKER APP_ID MODEL

The Table has a value for each post, which is the faster layout. Scoring is batched, in a thread,
with each text encoded once, by the same layers as ours. One process owns every partition, so it is
spared routing through Kafka, and it has no timers, stories or evidence.
"""

import asyncio
import sys
from collections import defaultdict
from pathlib import Path

import faust
import msgspec
import networkx as nx
import torch

from benchmarks.peers.stock_scorer import OPENVINO, stock_scorer
from benchmarks.peers.summary import Summary
from rumornet.bundle.weights import load_model
from rumornet.cascade.checkpoints import Checkpoints
from rumornet.cascade.view import MAX_NODES, draw_view
from rumornet.inference.alarm import AlarmSettings
from rumorwatch.formats import decode


async def main(broker, name, folder):
    model, cpu = load_model(Path(folder)), torch.device("cpu")
    scorer = stock_scorer(model, cpu, AlarmSettings(), OPENVINO)
    checkpoints = Checkpoints(model.manifest.forecast)
    app = faust.App(
        name,
        broker=f"kafka://{broker}",
        web_enabled=False,
        topic_partitions=4,
        topic_disable_leader=True,
    )
    table, alerts = (
        app.Table("posts"),
        app.topic(f"{name}.alerts", value_serializer="raw"),
    )
    roots, graphs, summaries, waiting, due = {}, {}, {}, defaultdict(list), []

    def land(post):
        root = roots[post.id] = roots[post.ancestor_id] if post.ancestor_id else post.id
        table[post.id] = msgspec.to_builtins(post)
        if post.id == root:
            graphs[root], summaries[root] = nx.DiGraph(), Summary(post)
            return
        graph, summary = graphs[root], summaries[root]
        graph.add_edge(post.parent_id or root, post.id)
        graph.nodes[post.id]["post"] = post
        if summary.add(post, checkpoints):
            posts = sorted(
                filter(None, dict(graph.nodes(data="post")).values()), key=lambda p: p.created_ms
            )[: MAX_NODES - 1]
            due.append(
                (
                    root,
                    draw_view(
                        summary.source,
                        posts,
                        [p.parent_id for p in posts],
                        summary.size,
                        summary.age_ms,
                    ),
                )
            )

    @app.agent(app.topic(f"{name}.raw", value_serializer="raw"))
    async def grow(stream):
        async for value in stream:
            posts = decode(value, 0)
            for post in posts:
                if post.ancestor_id and post.ancestor_id not in roots:
                    waiting[post.ancestor_id].append(post)
                elif post.id not in roots:
                    land(post)
                    posts += waiting.pop(post.id, ())

    @app.task
    async def score():
        while True:
            batch, due[:] = due[:1024], due[1024:]
            judged = await asyncio.to_thread(scorer.score, [view for _, view in batch])
            for (root, _), judgement in zip(batch, judged, strict=True):
                alert = {"cascade_id": root, "verdict": judgement.verdict, "risk": judgement.risk}
                await alerts.send(key=root, value=msgspec.json.encode(alert))
            await asyncio.sleep(0 if due else 0.05)

    await app.start()
    await app.wait_until_stopped()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
