"""The queue, the dry run, and others' formats of fact-check. Every post and check is made up."""

import json

import msgspec
import pytest

from rumornet.cascade.post import Post
from rumornet.evaluation.outcomes import Outcome
from rumornet.evaluation.reviewing import accuracy_by_reviews
from rumornet.matching.word_vectors import word_vector
from rumorwatch.errors import InputError
from rumorwatch.explain.case import case_of
from rumorwatch.explain.page import render_page
from rumorwatch.formats.posts import delete
from rumorwatch.local.alert_filter import AlertFilter, latest_of
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.queue_display import show_queue
from rumorwatch.pipeline.mailbox import relater_of
from rumorwatch.pipeline.relate.review_queue import ReviewQueue
from rumorwatch.pipeline.relate.trial import try_checks
from rumorwatch.pipeline.shelves import MemoryStore
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import CheckFiles, Rules
from rumorwatch.sources.checks import read_check_files
from rumorwatch.sources.columns import Columns
from rumorwatch.sources.inputs import read_sources
from rumorwatch.sources.mistakes import warning_of_checks
from rumorwatch.stories.fact_check import FactCheck
from rumorwatch.stories.links import link_to
from tests.cluster import judge
from tests.conftest import real_data
from tests.made_up import fixed_growth
from tests.stories.test_relater import DEBUNK, HOAX, OTHER, RETOLD, Stream


def saved(stream):
    stream.save()
    (store := MemoryStore()).write(stream.workers[relater_of(len(stream.mail))].store.records)
    return ShardState(store)


def with_risks(risks):
    stream = Stream()
    stream.judge = lambda r: judge(r, risks.get(r.look.cascade_id, 0.01), word_vector)
    return stream


def test_the_queue_goes_by_risk_and_reach_with_room_to_teach_and_the_reviewed_last():
    stream = with_risks({"a": 0.9, "b": 0.9, "c": 0.9, "d": 0.6, "e": 0.59, "f": 0.58, "g": 0.3})
    stream.tell(a=HOAX, b=RETOLD, c=OTHER, d="one", e="two", f="three", g="four", calm="five")
    rows = ReviewQueue(saved(stream)).rows()
    assert ["".join(row.cascade_ids) for row in rows] == ["ab", "c", "d", "e", "f", "g", "calm"]
    assert (rows[0].text, rows[0].why, rows[4].why) == (HOAX, "2 of 2 flagged", "would teach most")
    stream.review("false", story_id=rows[0].story_id)
    stream.publish([delete("c")])
    rows = ReviewQueue(saved(stream)).rows()
    assert [row.reviewed for row in rows] == [False] * 5 + [True]
    assert (rows[-1].why, rows[-1].label) == ("reviewed: false", "false")
    assert len(ReviewQueue(saved(stream)).rows(2)) == 2


def test_a_storys_row_and_verdict_are_on_its_claim_though_a_debunk_is_larger():
    stream = Stream()
    stream.tell(20, debunk=DEBUNK)
    stream.tell(a=HOAX, b=RETOLD)
    (row,) = ReviewQueue(saved(stream)).rows()
    assert (row.cascade_ids[0], row.lead_id, row.text) == ("debunk", "a", HOAX)
    stream.review("false", story_id=row.story_id)
    assert stream.bases(["a", "b", "debunk"]) == ["fact_check", "fact_check", "model"]
    stream.tell(30, larger=RETOLD)
    assert ReviewQueue(saved(stream)).rows()[0].lead_id == "a"


def test_of_equal_cascades_the_riskiest_leads():
    stream = with_risks({"b": 0.4})
    stream.tell(a=HOAX, b=RETOLD, c=HOAX)
    assert [row.lead_id for row in ReviewQueue(saved(stream)).rows()] == ["b"]


def test_a_member_that_the_reader_doubts_a_little_takes_no_label_by_its_story_or_its_claim():
    def doubting(request):
        scored = judge(request, encode=word_vector)
        scored.meaning = msgspec.structs.replace(scored.meaning, debunk_chance=0.1)
        return scored

    stream = Stream()
    stream.judge = doubting
    stream.tell(a=HOAX, copy=HOAX, doubted=RETOLD)
    stream.review("false", story_id=stream.latest("a").story_id)
    assert stream.bases(["a", "copy", "doubted"]) == ["fact_check", "fact_check", "model"]
    assert stream.latest("doubted").possible_match.cascade_id == "a"


def test_confirming_a_story_of_debunks_labels_none_of_them_unless_a_scope_is_given():
    stream = Stream()
    stream.tell(a=DEBUNK, b=DEBUNK)
    (row,) = ReviewQueue(saved(stream)).rows()
    assert row.why == "reads as a debunk"
    stream.review("false", story_id=row.story_id)
    stream.tell(later=DEBUNK)
    assert {(alert.basis, alert.risk) for alert in stream.alerts} == {("model", 0.1)}
    stream.review("false", story_id=row.story_id, scope="claim")
    assert stream.bases(["a", "b", "later"]) == ["fact_check"] * 3


def test_a_posts_text_stays_text_in_the_queue_and_on_a_storys_page(capsys):
    stream = Stream()
    stream.tell(a=f"\x1b[2J<script>[red]{HOAX}\n")
    state = saved(stream)
    (row,) = ReviewQueue(state).rows()
    show_queue([row])
    _, cells, text = capsys.readouterr().out.splitlines()
    assert (cells.split()[0], text.strip()) == (row.story_id, f"[2J<script>[red]{HOAX}")
    page = render_page(case_of(row.story_id, None, [], lambda: state, ""), None)
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_a_dry_run_shows_what_the_checks_then_do():
    stream = Stream()
    stream.tell(a=HOAX, b=RETOLD, debunk=DEBUNK, other=OTHER)
    check = FactCheck("k", (1, 0, 0), "false", text=HOAX)
    hits = try_checks(
        saved(stream), [check], lambda asked: [judge(r, 0, word_vector) for r in asked]
    )
    assert [hit[:2] for hit in hits] == [
        ("a", "match"),
        ("b", "match"),
        ("debunk", "possible_match"),
    ]
    assert {alert.basis for alert in stream.alerts} == {"model"}
    stream.check(check)
    assert stream.bases(["a", "b", "debunk"]) == ["match", "match", "model"]
    hits = try_checks(saved(stream), [FactCheck("k", (2, 0, 0), None)], None)
    assert [hit[:2] for hit in hits] == [("a", "withdrawn"), ("b", "withdrawn")]


def test_alerts_can_be_kept_to_the_latest_the_flagged_and_the_recent():
    stream = Stream()
    stream.now_ms = 1_000_000
    stream.tell(a=HOAX, b=OTHER)
    stream.review("false", cascade_id="a")
    latest = latest_of(reversed(stream.alerts))
    assert {(a.cascade_id, a.flagged) for a in latest} == {("a", True), ("b", False)}
    assert [a.cascade_id for a in filter(AlertFilter(True, None), latest)] == ["a"]
    assert not any(map(AlertFilter(False, 60), latest))


@pytest.mark.parametrize(
    ("post_id", "link"),
    [
        ("at://did:plc:abc/app.bsky.feed.post/3k", "https://bsky.app/profile/did:plc:abc/post/3k"),
        ("1900000000000000101", "https://x.com/i/status/1900000000000000101"),
        *[("114152000000000000", None), ('at://did:plc:a/app.bsky.feed.post/"><b', None)],
    ],
)
def test_a_link_is_given_only_where_the_id_shows_the_platform(post_id, link):
    assert link_to(post_id, 1741830000000) == link


def read(tmp_path, checks, **others):
    paths = {name: tmp_path / name for name in ("checks", *others)}
    for name, content in (others | {"checks": checks}).items():
        paths[name].write_text(content if isinstance(content, str) else json.dumps(content))
    return read_check_files(CheckFiles(**paths), Columns())


def claim_review(text, rating):
    return {
        "@type": "ClaimReview",
        "url": "https://example.org/1",
        "claimReviewed": text,
        "author": {"name": "Made-up Checks"},
        "reviewRating": {"ratingValue": 1, "alternateName": rating},
    }


REVIEWS = [claim_review(HOAX, "Mostly False."), claim_review(OTHER, "Half-baked")]
GOOGLE = {
    "claims": [
        {"text": text, "claimReview": [{"url": "https://example.org/1", "textualRating": rating}]}
        for text, rating in ((HOAX, "FALSE"), (OTHER, "Half-baked"))
    ]
}
FEED = {"dataFeedElement": [{"item": REVIEWS}, {"item": None}]}


@pytest.mark.parametrize("content", [REVIEWS, {"@graph": REVIEWS}, FEED, GOOGLE])
def test_an_unknown_rating_skips_its_row_by_name_until_it_is_given_a_label(
    content, tmp_path, caplog
):
    (row,) = read(tmp_path, content)
    assert (row.check.label, row.check.text) == ("false", HOAX)
    assert row.check.reference == msgspec.json.decode(row.record)["reference"] is not None
    assert "skipped 1 with an unknown rating: 'Half-baked' (1)" in caplog.text
    rows = read(tmp_path, content, ratings="rating,label\nhalf baked,unverified\n")
    assert [row.check.label for row in rows] == ["false", "unverified"]
    with pytest.raises(InputError, match="unknown label 'nope'"):
        read(tmp_path, content, ratings="rating,label\nhalf baked,nope\n")


@pytest.mark.parametrize(
    ("name", "word"), [("claimreview.json", "bridge"), ("google_fact_check.json", "teeth")]
)
def test_the_samples_of_published_checks_are_read(name, word):
    (row,) = read_check_files(CheckFiles(real_data(f"samples/feedback/{name}")), Columns())
    assert (row.check.label, row.check.cascade_id) == ("false", None)
    assert word in row.check.text
    assert row.check.reference.startswith("https://")


def test_the_sample_note_labels_its_post_once_it_is_known_to_be_shown(tmp_path):
    notes = real_data("samples/feedback/community_notes.tsv").read_text()
    assert not read(tmp_path, notes)
    note_id, _, _, post_id, *_ = notes.splitlines()[1].split("\t")
    shown = f"noteId\tcurrentStatus\n{note_id}\tCURRENTLY_RATED_HELPFUL\n"
    (row,) = read(tmp_path, notes, note_status=shown)
    assert (row.check.cascade_id, row.check.label) == (post_id, "false")


def test_only_a_community_note_that_was_shown_labels_its_post(tmp_path, caplog):
    notes = "noteId\ttweetId\tclassification\tsummary\n" + "".join(
        f"{n}\t10{n}\tMISINFORMED_OR_POTENTIALLY_MISLEADING\tIt is afloat\n" for n in (1, 2, 3)
    )
    assert not read(tmp_path, notes)
    assert "skipped 3 Community Notes" in caplog.text
    statuses = "noteId\tcurrentStatus\n1\tNEEDS_MORE_RATINGS\n2\tCURRENTLY_RATED_HELPFUL\n"
    (row,) = read(tmp_path, notes, note_status=statuses)
    assert (row.check.cascade_id, row.check.label, row.check.text) == ("102", "false", None)


@pytest.mark.parametrize(
    ("content", "warned"),
    [
        *[('{"cascade_id": "a", "label": "false"}', True), ("id,text,label\n1,a,false", True)],
        *[(json.dumps(REVIEWS[0]), True), ('{"id": "1", "text": "a"}', False)],
    ],
)
def test_checks_that_are_read_as_posts_get_a_warning(content, warned, tmp_path, caplog):
    (tmp_path / "a").write_text(content)
    assert list(warning_of_checks(read_sources([tmp_path / "a"])))
    assert ("with --feedback" in caplog.text) == warned


def test_a_mistyped_id_gets_a_warning(tmp_path, caplog):
    checks = [FactCheck(key, (0, 0, 0), "false", key) for key in ("right", "wrogn")]
    run = FileRun(Rules(), fixed_growth(1), checks)
    run.pipeline.add([Post("right", 0, text=HOAX)])
    (tmp_path / "a").write_text('{"id": "1", "text": "a"}')
    list(run.alerts(read_sources([tmp_path / "a"]), lambda asked: [*map(judge, asked)]))
    assert "no cascade or story wrogn." in caplog.text


def test_the_report_shows_what_reviews_add():
    said = {"non-rumor": 0.7, "rumor": 0.3}
    outcomes = [
        Outcome(label, "", 1, said, said, {}, [], {}, {}, vector=word_vector(text).tobytes())
        for label, text in [("rumor", HOAX), ("non-rumor", OTHER)] * 50
    ]
    accuracies = accuracy_by_reviews(outcomes)
    assert 0.4 < accuracies["0%"] < 0.6
    assert accuracies["20%"] == 1
