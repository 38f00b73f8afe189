"""What a moderator needs of the bundled model. Made-up posts first, then real ones."""

from statistics import median

import pytest
from sklearn.metrics import roc_auc_score

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumornet.corpora.made_up import made_up_posts, made_up_replies
from rumornet.corpora.posts import read_lone_posts
from rumornet.text.plain import plain
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.settings import Rules
from rumorwatch.sources.checks import read_checks
from rumorwatch.sources.inputs import read_sources, replay_cascades
from tests.conftest import real_data
from tests.made_up_claims import (
    ACCEPTANCES,
    DEBUNKS,
    DENIALS,
    HOAXES,
    ORDINARY,
    cascade_of,
    odds,
    risks,
)


def ratios(first, second):
    return [odds(a) / odds(b) for a, b in zip(first, second, strict=True)]


def auc(higher, lower):
    return roc_auc_score([1] * len(higher) + [0] * len(lower), [*higher, *lower])


def finals(judge, batches, checks=(), min_posts=5):
    run = FileRun(Rules(min_posts), judge.scorer.manifest.forecast, checks)
    return {a.cascade_id: a for alerts in run.alerts(batches, judge) for a in alerts}


def test_nothing_here_or_in_the_demo_was_trained_on():
    made_up = [*made_up_replies(), *(p.text for part in (0, 1) for p in made_up_posts(part))]
    taught = {plain(text).lower().strip(".!?") for text in made_up}
    texts = [*HOAXES, *DEBUNKS, *ORDINARY, *DENIALS, *ACCEPTANCES]
    texts += [post.text for posts in made_up_cascades() for post in posts]
    assert not taught & {plain(text).lower().strip(".!?") for text in texts}


def test_hoaxes_rank_above_their_debunks_and_ordinary_posts_on_their_topics(scorer):
    hoaxes, debunks, ordinary = (risks(scorer, texts) for texts in (HOAXES, DEBUNKS, ORDINARY))
    assert auc(hoaxes, ordinary) > 0.95
    assert auc(hoaxes, debunks) > 0.85
    assert max(ordinary) < scorer.alarm.threshold


def test_links_mentions_and_emoji_change_nothing(scorer):
    texts = (*HOAXES, *ORDINARY)
    dressed = [f"@someone \N{POLICE CARS REVOLVING LIGHT} {t} https://t.co/abc" for t in texts]
    assert risks(scorer, dressed) == pytest.approx(risks(scorer, texts), abs=1e-6)


def test_denials_raise_the_odds(scorer):
    denied, accepted = (risks(scorer, HOAXES, replies) for replies in (DENIALS, ACCEPTANCES))
    assert min(ratios(denied, accepted)) > 3


def test_denials_count_after_a_burst_of_reposts(scorer):
    denied, silent = (risks(scorer, HOAXES, replies, reposts=600) for replies in (DENIALS, ()))
    assert min(ratios(denied, silent)) > 2


def test_the_reposts_of_a_reply_weigh_on_its_side(scorer):
    def risk(reposted):
        posts = cascade_of(HOAXES[0], [DENIALS[1], ACCEPTANCES[1]])
        posts += [Post(f"r{n}", 10**6 + n, "retweet", reposted) for n in range(40)]
        return scorer.score([Cascade(posts).view()])[0].risk

    assert odds(risk("s-9")) > 1.5 * odds(risk("s")) > 1.5 * odds(risk("s-10"))


@pytest.mark.parametrize("gap_ms", [1000, 20_000, 600_000])
@pytest.mark.parametrize("reposts", [68, 500])
def test_more_plain_reposts_do_not_make_a_claim_look_much_safer(scorer, reposts, gap_ms):
    more, few = (risks(scorer, HOAXES, reposts=count, gap_ms=gap_ms) for count in (reposts, 8))
    assert min(ratios(more, few)) > 0.6
    assert median(ratios(more, few)) > 0.8


def test_the_demos_disputed_hoaxes_are_flagged_and_their_denials_cited(judge):
    alerts = finals(judge, replay_cascades(made_up_cascades(), ""))
    flagged = {name for name, alert in alerts.items() if alert.flagged}
    assert flagged == {"made-up-tap-water", "made-up-singer"}
    texts = {posts[0].id: posts[0].text for posts in made_up_cascades()}
    for name in flagged:
        evidence = alerts[name].evidence
        assert evidence.dispute.deny > evidence.dispute.support
        assert evidence.replies[0].stance == "deny"
        (undisputed,) = risks(judge.scorer, [texts[name]])
        assert odds(alerts[name].risk) > 2 * odds(undisputed)


def test_exports_with_styled_letters_names_and_warnings(judge):
    folder = real_data("samples/exports")
    checks = [row.check for row in read_checks(folder / "06-styled-letters.checks.jsonl")]
    styled = finals(judge, read_sources([folder / "06-styled-letters.jsonl"]), checks, 1).values()
    assert [alert.basis for alert in styled] == ["match"] * 6
    assert len({round(alert.risk, 5) for alert in styled}) == 1
    files = [folder / "05-mastodon-cw.jsonl", folder / "08-accented-names.jsonl"]
    assert [a.reason for a in finals(judge, read_sources(files), (), 1).values()] == [None] * 5


def test_later_noted_posts_rank_above_ordinary_ones(scorer, lone_posts):
    def scored(names, count):
        cascades = [c for n in names for c in read_lone_posts(lone_posts, "test", [n])[:count]]
        return [j.risk or 0 for j in scorer.score([Cascade(c.posts).view() for c in cascades])]

    ordinary = scored(["topical_chatter", "x_topic", "news", "sport"], 50)
    assert auc(scored(["noted"], 150), ordinary) > 0.87
