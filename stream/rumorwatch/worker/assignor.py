"""Sharing the shards out evenly, each where the least of its state has to be read."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from aiokafka.coordinator.protocol import (
    ConsumerProtocolMemberAssignment,
    ConsumerProtocolMemberMetadata,
)
from faust.assignor import PartitionAssignor

Copies = dict[int, int]
"""By shard, how far into the state topic a worker's disk has got."""

_NO_COPY = 10**9


class DiskAssignor(PartitionAssignor):
    """Faust's own knows only what a worker has owned since it started."""

    copies: Callable[[], Copies] = dict

    @property
    def name(self) -> str:
        return "rumorwatch-disks"

    def metadata(self, topics: set[str]) -> Any:
        copies = msgspec.msgpack.encode(self.copies())
        return ConsumerProtocolMemberMetadata(self.version, list(topics), copies)

    def assign(self, cluster: Any, member_metadata: Any) -> Any:
        (topic,) = {name for member in member_metadata.values() for name in member.subscription}
        copies = {
            name: msgspec.msgpack.decode(member.user_data, type=Copies)
            for name, member in member_metadata.items()
        }
        shares = share_out(len(cluster.partitions_for_topic(topic) or ()), copies)
        return {
            name: ConsumerProtocolMemberAssignment(self.version, [(topic, shards)], b"")
            for name, shards in shares.items()
        }

    def on_assignment(self, assignment: Any) -> None:
        """Faust would look for its tables in it."""


def share_out(shards: int, copies: Mapping[str, Copies]) -> dict[str, list[int]]:
    if len(copies) == 1:
        return {worker: list(range(shards)) for worker in copies}
    import networkx as nx  # a lone worker is spared its start-up

    each, left_over = divmod(shards, len(copies))
    graph = nx.DiGraph()
    graph.add_node("left over", demand=left_over)
    for worker in copies:
        graph.add_node((worker,), demand=each)
        graph.add_edge((worker,), "left over", capacity=1)
    for shard in range(shards):
        graph.add_node(shard, demand=-1)
        newest = max(held.get(shard, 0) for held in copies.values())
        for worker, held in copies.items():
            pages = min(newest - held[shard], _NO_COPY) if shard in held else _NO_COPY
            graph.add_edge(shard, (worker,), weight=pages)
    flow = nx.min_cost_flow(graph)
    return {worker: [s for s in range(shards) if flow[s][worker,]] for worker in copies}
