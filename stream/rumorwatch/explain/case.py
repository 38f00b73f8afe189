"""All that is known of one cascade, from files or from the running system."""

from collections.abc import Iterable
from dataclasses import dataclass

import networkx as nx

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import AMENDMENTS
from rumorwatch.errors import InputError
from rumorwatch.kafka.clients import count_partitions, read_to_end
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.local.display import read_alerts
from rumorwatch.local.file_run import FileRun
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.mailbox import owner_of
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Broker, Rules, Topics
from rumorwatch.sources.batch import Batch
from rumorwatch.stories.fact_check import FactCheck


@dataclass(frozen=True)
class Case:
    cascade_id: str
    cascade: Cascade
    alerts: list[Alert]
    """By revision."""

    def tree(self) -> nx.DiGraph:
        """Parent to child. A post whose parent is missing, or on a cycle, hangs from the top."""
        cascade, top = self.cascade, self.cascade_id
        posts = [post for post in cascade.posts.values() if post.kind not in AMENDMENTS]
        posts.sort(key=lambda post: (post.created_ms, post.id))
        start_ms = (cascade.source or posts[0]).created_ms
        tree = nx.DiGraph()
        tree.add_node(top, kind="missing", text="", delay_s=0.0)
        for post in posts:
            delay_s = (post.created_ms - start_ms) / 1000
            tree.add_node(post.id, kind=post.kind, text=post.text, delay_s=delay_s)
        parents = {post.id: cascade.parent_of(post) for post in posts if post.id != top}
        tree.add_edges_from((up if up in tree else top, down) for down, up in parents.items())
        adrift = parents.keys() - nx.descendants(tree, top)
        tree.remove_edges_from((parents[post_id], post_id) for post_id in adrift)
        tree.add_edges_from((top, post_id) for post_id in sorted(adrift))
        return tree


def from_files(
    cascade_id: str,
    batches: Iterable[Batch],
    checks: Iterable[FactCheck],
    rules: Rules,
    judge: Judge,
) -> Case:
    run = FileRun(rules, judge.scorer.manifest.forecast, checks)
    scored = run.alerts(
        batches, lambda requests: judge([r for r in requests if r.look.cascade_id == cascade_id])
    )
    alerts = [alert for batch in scored for alert in batch]
    return case_of(cascade_id, run.pipeline.cascades().get(cascade_id), alerts, "the input")


def from_kafka(cascade_id: str, broker: Broker, topics: Topics) -> Case:
    """Reads the state of the shard that owns the cascade, so deleted texts are already gone."""
    shards = count_partitions(broker, topics.state)
    state = saved_state(broker, topics, owner_of(cascade_id, shards), shards)
    cascade = state.cascades.get(cascade_id)
    own = (r.value for r in read_to_end(broker, topics.alerts) if r.key == cascade_id.encode())
    return case_of(cascade_id, cascade, read_alerts(own), f"{topics.state}, within retention,")


def case_of(cascade_id: str, cascade: Cascade | None, alerts: list[Alert], where: str) -> Case:
    if cascade is None or not cascade.size:
        raise InputError(f"{where} has no cascade {cascade_id!r}; give its source post's id")
    by_revision = {alert.revision: alert for alert in alerts}
    return Case(cascade_id, cascade, [by_revision[number] for number in sorted(by_revision)])
