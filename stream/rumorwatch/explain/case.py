"""All that is known of one cascade or story, from files or from the running system."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import networkx as nx

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import AMENDMENTS
from rumorwatch.errors import InputError
from rumorwatch.kafka.clients import count_partitions, read_to_end
from rumorwatch.kafka.moderation import relaters_state
from rumorwatch.kafka.state_log import saved_state
from rumorwatch.local.display import read_alerts
from rumorwatch.local.file_run import FileRun
from rumorwatch.pipeline.alert import Alert
from rumorwatch.pipeline.mailbox import owner_of
from rumorwatch.pipeline.messages import Answer, Request
from rumorwatch.pipeline.relate.dossiers import Dossiers
from rumorwatch.pipeline.relate.review_queue import Member, QueueRow, ReviewQueue
from rumorwatch.pipeline.state import ShardState
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Broker, Rules, Topics
from rumorwatch.sources.batch import Batch
from rumorwatch.stories.fact_check import FactCheck
from rumorwatch.stories.story import may_be_story_id

_MEMBERS_SHOWN = 500


@dataclass(frozen=True)
class Case:
    cascade_id: str
    cascade: Cascade
    alerts: list[Alert]
    """By revision."""
    claim: str | None = None
    """Of the check that its latest alert cites."""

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


@dataclass(frozen=True)
class StoryCase:
    row: QueueRow
    members: list[Member]

    def tree(self) -> nx.DiGraph:
        """From the story to each of its sources."""
        tree = nx.DiGraph()
        tree.add_node(self.row.story_id, kind="story", text="")
        for member in self.members:
            tree.add_node(member.cascade_id, kind="post", text=member.text)
            tree.add_edge(self.row.story_id, member.cascade_id)
        return tree


def from_files(
    key: str, batches: Iterable[Batch], checks: Sequence[FactCheck], rules: Rules, judge: Judge
) -> Case | StoryCase:
    """Only a story needs every cascade scored. A cascade needs only the checked ones too."""
    run = FileRun(rules, judge.scorer.manifest.forecast, checks)
    needs_all = may_be_story_id(key) or any(check.story_id for check in checks)
    needed = {key, *(check.cascade_id for check in checks)}

    def score(requests: Sequence[Request]) -> list[Answer]:
        return judge(
            [r for r in requests if needs_all or not r.look or r.look.cascade_id in needed]
        )

    alerts = [a for batch in run.alerts(batches, score) for a in batch if a.cascade_id == key]
    cascade = run.pipeline.cascades().get(key)
    return case_of(key, cascade, alerts, lambda: run.pipeline.state, "the input")


def from_kafka(key: str, broker: Broker, topics: Topics) -> Case | StoryCase:
    """Reads the state of the shard that owns the cascade, so deleted texts are already gone."""
    shards = count_partitions(broker, topics.state)
    cascade = saved_state(broker, topics, owner_of(key, shards), shards).cascades.get(key)
    own = (r.value for r in read_to_end(broker, topics.alerts) if r.key == key.encode())
    where = f"{topics.state}, within retention,"
    return case_of(key, cascade, read_alerts(own), lambda: relaters_state(broker, topics), where)


def case_of(
    key: str,
    cascade: Cascade | None,
    alerts: list[Alert],
    relaters: Callable[[], ShardState],
    where: str,
) -> Case | StoryCase:
    """`relaters` gives the relater's state, which is read only if it is needed."""
    if cascade is None or not cascade.size:
        if may_be_story_id(key) and (row := (queue := ReviewQueue(relaters())).row(key)):
            return StoryCase(row, queue.members(key, _MEMBERS_SHOWN))
        raise InputError(
            f"{where} has no cascade {key!r}; give its source post's id, or a story's id"
        )
    by_revision = {alert.revision: alert for alert in alerts}
    alerts = [by_revision[number] for number in sorted(by_revision)]
    return Case(key, cascade, alerts, _claim(alerts[-1], relaters) if alerts else None)


def _claim(alert: Alert, relaters: Callable[[], ShardState]) -> str | None:
    cited = (alert.evidence and alert.evidence.fact_check) or alert.possible_match
    if cited is None or cited.claim or cited.cascade_id in (None, alert.cascade_id):
        return cited.claim if cited else None
    dossier = Dossiers(relaters().shelves).cascades.get(cited.cascade_id or "")
    return dossier.text if dossier else None
