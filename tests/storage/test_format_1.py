"""The files in stored/ hold made-up posts. Never regenerate them: they stand for users' topics."""

import json
from pathlib import Path

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.pipeline.messages import Message
from rumorwatch.storage import wire
from rumorwatch.storage.requests import load_request
from rumorwatch.stories.fact_check import FactCheck
from tests.cluster import Cluster
from tests.made_up import chain, source

STATE, TOPICS = (
    json.loads((Path(__file__).parent / f"stored/{name}_format_1.json").read_text())
    for name in ("state", "topics")
)


def upgraded(pages):
    cluster = Cluster(shards=1)
    for key, page in pages.items():
        cluster.state[0].append(
            bytes.fromhex(page), cluster.now_ms, bytes.fromhex("00000000" + key)
        )
    cluster.restart()
    for _ in range(cluster.workers[0].hosted.next_offset):
        cluster.mail[0].append(b"read already", 0)
    return cluster


def test_its_state_opens_whole_and_goes_on_before_and_after_a_sweep():
    cluster = upgraded(STATE)
    for _ in range(2):
        (state,) = cluster.states()
        node = state.node("s")
        assert list(node.cascade.posts.values()) == [source(expected_size=20), *chain("s", 5)]
        assert (node.standing.revision, node.standing.progress.checkpoint) == (2, 0.3)
        assert [state.node(key).above for key in ("s-5", "x", "z")] == ["s", "y", "x"]
        assert [state.node(key).standing.stage for key in ("y", "old")] == ["waiting", "expired"]
        cluster.save()
        cluster.restart()
    cluster.publish([Post("y", 9, "reply", "s-5", "and"), Post("late", 9, "reply", "old")])
    cluster.wait(29)
    assert not [alert for alert in cluster.alerts if alert.trigger == "final"]
    cluster.wait(3)
    assert (cluster.sizes(), cluster.history("s")[-1]) == ({"s": 9}, ("final", 9))
    cluster.stored()
    assert {record.value[0] for record in cluster.state[0].read(*cluster.state[0].extent())} == {3}
    cluster.restart()
    assert cluster.sizes() == {"s": 9}


def test_its_checks_and_deletes_open():
    cluster = upgraded(TOPICS["pages"])
    (state,) = cluster.states()
    cascade = state.cascades["a"]
    assert (cascade.size, cascade.posts["r"].text, cascade.deleted("q")) == (8, "new", True)
    assert all(state.node(key).deleted_at for key in ("q", "unseen"))
    assert state.head.revision_base == 1000
    assert sorted(check.label for check in state.old_checks.values()) == ["false", "true"]
    assert state.old_copies["a"].text == cascade.source.text
    assert state.node("b").standing.finding.basis == "match"
    cluster.wait(31)
    assert (cluster.latest("b").trigger, cluster.latest("b").basis) == ("final", "match")
    assert not [alert for alert in cluster.alerts if alert.status == "retracted"]
    assert cluster.latest("a").story_id == cluster.latest("b").story_id is not None
    assert not cluster.kinds_of_record() & {"f", "o", "w"}


def test_a_match_that_it_made_stands_until_its_claim_is_encoded():
    cluster = upgraded(TOPICS["pages"])
    cluster.scoring = False
    cluster.wait(31)
    claims = [request for request in cluster.unanswered if request.look is None]
    cluster.unanswered = [request for request in cluster.unanswered if request.look]
    cluster.scoring = True
    cluster.wait(1)
    assert (cluster.latest("b").trigger, cluster.latest("b").basis) == ("final", "match")
    cluster.unanswered += claims
    cluster.wait(1)
    assert {alert.basis for alert in cluster.alerts if alert.cascade_id == "b"} == {"match"}
    key = cluster.latest("b").evidence.fact_check.id
    cluster.check(FactCheck(key, (2**62, 0, 0), None))
    assert (cluster.latest("b").trigger, cluster.latest("b").basis) == ("final", "model")


def test_its_mail_and_requests_open_and_can_be_handled():
    record = bytes.fromhex(TOPICS["mail"])
    mail = wire.load(record, msgspec.msgpack.Decoder(list[Message]), "mail")
    assert [type(message).__struct_config__.tag for message in mail] == list(range(11))
    assert mail[5].evidence.replies[0].id == "r"
    cluster = Cluster(shards=1)
    cluster.mail[0].append(record, cluster.now_ms)
    cluster.settle()
    assert cluster.sizes() == {"s": 2}
    request = load_request(bytes.fromhex(TOPICS["request"]), "")
    assert (request.look.revision, request.retired_claims[0][0]) == (1001, request.view.source_text)
