"""Where each reader stands in its topic, and whether Kafka still has what comes next."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import OffsetSpec

from rumorwatch.errors import DataLostError
from rumorwatch.kafka.topics import describe
from rumorwatch.settings import Topics


class Place(NamedTuple):
    start: int
    end: int
    committed: int | None

    @property
    def is_lost(self) -> bool:
        if self.committed is None:
            return self.start > 0
        return not self.start <= self.committed <= self.end


def readers(topics: Topics, role: str = "all") -> dict[str, str]:
    """The topic that each consumer group reads."""
    graph = {topics.group("intake"): topics.raw, topics.group("feedback"): topics.feedback}
    score = {topics.group("score"): topics.requests}
    return {"graph": graph, "score": score, "all": graph | score}[role]


def partitions_of(admin: Any, topic: str) -> list[TopicPartition]:
    return [TopicPartition(topic, n) for n in range(len(describe(admin, topic)["partitions"]))]


def offsets_at(admin: Any, tps: Iterable[TopicPartition], spec: int) -> dict[TopicPartition, int]:
    """`spec` is an `OffsetSpec`, or a time: the first record from then on, or -1 for none."""
    found = admin.list_partition_offsets(dict.fromkeys(tps, spec))
    return {tp: place.offset for tp, place in found.items()}


def committed(admin: Any, group: str) -> dict[TopicPartition, int]:
    return {tp: place.offset for tp, place in admin.list_group_offsets(group)[group].items()}


def places(admin: Any, group: str, topic: str) -> dict[TopicPartition, Place]:
    tps, done = partitions_of(admin, topic), committed(admin, group)
    starts, ends = (offsets_at(admin, tps, s) for s in (OffsetSpec.EARLIEST, OffsetSpec.LATEST))
    return {tp: Place(starts[tp], ends[tp], done.get(tp)) for tp in tps}


def commit(admin: Any, group: str, offsets: Mapping[TopicPartition, int]) -> bool:
    """False if Kafka refused, as it does while the group has members."""
    places = {tp: OffsetAndMetadata(offset, "", -1) for tp, offset in offsets.items()}
    return not any(error.errno for error in admin.alter_group_offsets(group, places).values())


def check_places(admin: Any, topics: Topics, role: str) -> None:
    """Note each reader's place at a first start, so that at a later one its absence means loss."""
    mail_ends = offsets_at(admin, partitions_of(admin, topics.mail), OffsetSpec.LATEST)
    for group, topic in readers(topics, role).items():
        if committed(admin, group):
            continue
        starts = offsets_at(admin, partitions_of(admin, topic), OffsetSpec.EARLIEST)
        if any(mail_ends.values()) and any(starts.values()):
            raise DataLostError(
                f"the offsets of the group {group} have expired, and {topic} no longer has its "
                "oldest records"
            )
        commit(admin, group, starts)
