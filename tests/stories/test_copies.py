"""Forty accounts post one made-up hoax, each with up to three reposts, under the real model."""

import random
from itertools import cycle

import pytest

from rumornet.matching.vectors import stacked
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.pipeline.messages import EncodeRequest
from rumorwatch.pipeline.relate.review_queue import ReviewQueue
from rumorwatch.settings import Rules
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import Cluster
from tests.made_up import source, star
from tests.made_up_claims import HOAXES
from tests.matching.edits import EDITS

HOAX = HOAXES[0]


def flood(name, texts):
    for number, text in zip(range(40), texts, strict=False):
        yield from (source(f"{name}{number}", text=text), *star(f"{name}{number}", number % 4))


def through_files(posts, checks, judge):
    pipeline = LocalPipeline(Rules(), judge.scorer.manifest.forecast, lambda: 0)
    pipeline.check(checks)
    pipeline.add(posts)
    pipeline.close()
    return pipeline.alerts(judge), ReviewQueue(pipeline.state).rows()


def through_cluster(posts, checks, judge):
    cluster = Cluster()
    cluster.judge = lambda request: judge([request])[0]
    cluster.encode = lambda text: stacked(judge([EncodeRequest(None, [0], [text])])[0].vectors)
    cluster.publish(posts)
    cluster.wait(31)
    cluster.check(*checks)
    cluster.wait(1)
    return cluster.alerts, cluster.stories().values()


@pytest.mark.parametrize("run", [through_files, through_cluster])
@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize("edited", [False, True])
def test_they_get_alerts_and_one_story_and_greetings_get_none(edited, checked, run, judge):
    draw = random.Random(0)
    texts = (edit(HOAX, draw) if edited else HOAX for edit in cycle(EDITS.values()))
    posts = [*flood("h", texts), *flood("g", cycle(["Good morning, everyone!"]))]
    checks = [FactCheck("k", (1, 0, 0), "false", text=HOAX)] * checked
    alerts, (story,) = run(posts, checks, judge)
    latest = {alert.cascade_id: alert for alert in sorted(alerts, key=lambda a: a.revision)}
    assert {name[0] for name in latest} == {"h"}
    assert len(latest) == story.cascades == 40
    assert story.posts == sum(alert.posts for alert in latest.values()) == 100
    matched = sum(alert.basis == "match" and alert.flagged for alert in latest.values())
    assert matched >= (36 if edited else 40) if checked else not matched
    assert story.label == ("false" if checked else None)
    assert story.flagged == any(alert.flagged for alert in latest.values())
