from hypothesis import given
from hypothesis import strategies as st

from rumorwatch.pipeline.messages import Look
from rumorwatch.worker.request_queue import RequestQueue

TRIGGERS = st.sampled_from(["checkpoint", "checkpoint", "growth", "final", "feedback", "delete"])


def filled(steps):
    """Each record is its own look."""
    queue, looks = RequestQueue(), []
    for offset, (name, trigger) in enumerate(steps):
        own = [look.trigger for look in looks if look.cascade_id == name]
        first = trigger != "feedback" and set(own) <= {"feedback"}
        looks.append(Look(name, len(own) + 1, trigger, None, 5, None, 0, 0, first=first))
        queue.add(0, offset, looks[-1], Record(looks[-1]))
    return queue, looks


class Record(bytes):
    def __new__(cls, look):
        record = super().__new__(cls)
        record.look = look
        return record


@given(st.lists(st.tuples(st.sampled_from("abcd"), TRIGGERS), max_size=40), st.integers(1, 8))
def test_only_overtaken_checkpoints_are_skipped_and_a_cascade_keeps_its_order(steps, limit):
    queue, looks = filled(steps)
    scored, skipped = [], 0
    while queue:
        lowest = queue.lowest_offsets()[0]
        assert not [
            look for look in looks[:lowest] if look.trigger == "final" and look not in scored
        ]
        batch, count = queue.take(limit)
        scored, skipped = scored + [record.look for record in batch], skipped + count
    assert len(scored) + skipped == len(looks)
    for look in set(looks) - set(scored):
        assert look.trigger in ("checkpoint", "growth")
        assert not look.first
        later = [
            x for x in scored if x.cascade_id == look.cascade_id and x.revision > look.revision
        ]
        assert {x.trigger for x in later} - {"feedback"}
    for name in "abcd":
        revisions = [look.revision for look in scored if look.cascade_id == name]
        assert revisions == sorted(revisions)


def test_a_fresh_cascade_does_not_wait_for_old_ones_later_looks():
    queue, _ = filled([*[(name, "checkpoint") for name in "ab" * 400], ("fresh", "checkpoint")])
    batch, skipped = queue.take(128)
    assert [(r.look.cascade_id, r.look.revision) for r in batch] == [
        *[("a", 1), ("b", 1), ("fresh", 1), ("a", 400), ("b", 400)]
    ]
    assert skipped == 796


def test_nothing_is_skipped_while_the_scorer_keeps_up():
    queue, _ = filled([("a", "checkpoint")] * 5)
    assert queue.take(128)[1] == 0


def test_claims_are_encoded_only_when_no_look_waits():
    queue = RequestQueue()
    queue.add(0, 0, None, b"claims")
    queue.add(0, 1, Look("a", 2, "final", None, 5, None, 0, 0), b"look")
    assert queue.take(128) == ([b"look"], 0)
    assert queue.lowest_offsets() == {0: 0}
    assert (queue.take(128), len(queue)) == (([b"claims"], 0), 0)
