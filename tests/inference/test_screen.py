"""Plain chatter is judged without BERT, and nothing that matters is."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import rumorwatch
from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.bundle.weights import load_model, save_model
from rumornet.cascade.graph import Cascade
from rumornet.corpora.posts import ORDINARY_SETS, read_lone_posts
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.text.plain import plain
from rumornet.training import fit_screen
from tests import made_up_claims as made_up

CPU = torch.device("cpu")
CHATTER = "Lovely walk by the river this morning, and then pancakes with the kids"


def scorer_with(encoder, screen=True, **alarm):
    model = load_model(DEFAULT_MODEL)
    model = model if screen else replace(model, screen=None)
    return Scorer(model, encoder, CPU, AlarmSettings(**alarm))


def view(text, **how):
    return Cascade(made_up.cascade_of(text, **how)).view()


def test_bert_does_not_read_chatter(scorer, monkeypatch):
    monkeypatch.setattr(scorer.encoder, "sources", lambda _: pytest.fail("BERT was run"))
    (judgement,) = scorer_with(scorer.encoder).score([view(CHATTER)])
    assert (judgement.screened, judgement.verdict) == (True, "non-rumor")


def test_claims_denials_and_large_cascades_get_the_whole_model(scorer):
    risks = made_up.risks(scorer_with(scorer.encoder, False), made_up.HOAXES)
    claims = [text for text, risk in zip(made_up.HOAXES, risks, strict=True) if risk > 0.1]
    assert len(claims) >= 18
    views = [*map(view, claims), view(CHATTER, reposts=100)]
    views.append(view(CHATTER, replies=made_up.DENIALS[:2]))
    found, whole = (
        scorer_with(scorer.encoder, screen).score([view(CHATTER), *views])
        for screen in (True, False)
    )
    assert [judgement.screened for judgement in found] == [True] + [False] * len(views)
    assert [j.risk for j in found[1:]] == pytest.approx([j.risk for j in whole[1:]], abs=1e-4)


@pytest.mark.parametrize("alarm", [{"threshold": 0.001}, {"threshold": 0.03}, {"rumor_share": 0.9}])
def test_no_setting_lets_the_screen_raise_or_keep_a_flag(scorer, alarm):
    views = [*map(view, [CHATTER, *made_up.ORDINARY, *made_up.DEBUNKS])]
    judged = scorer_with(scorer.encoder, **alarm).score(views)
    assert any(judgement.flagged(was_flagged=True) for judgement in judged)
    assert not any(j.screened and j.flagged(was_flagged=True) for j in judged)


def test_a_look_is_screened_alike_after_bert_has_read_its_source(scorer):
    own = scorer_with(scorer.encoder)
    before = own.score([view(CHATTER)])
    own.score([view(CHATTER, reposts=200)])
    assert own.score([view(CHATTER)]) == before


@pytest.mark.parametrize("screen", [True, False])
def test_alerts_say_when_the_screen_decided_and_a_setting_turns_it_off(screen):
    events = [{"id": "s", "text": CHATTER}, *({"id": str(n), "parent_id": "s"} for n in range(8))]
    assert {alert["screened"] for alert in rumorwatch.score(events, screen=screen)} == {screen}


def test_a_fitted_screen_is_saved_and_imitates_bert(scorer, monkeypatch, tmp_path):
    texts = [plain(text) for text in (*made_up.HOAXES, *made_up.DEBUNKS, *made_up.ORDINARY)]
    model = replace(load_model(DEFAULT_MODEL), screen=None)
    assert fit_screen.with_screen(model, texts, scorer.encoder, CPU).screen is None
    monkeypatch.setattr(fit_screen, "_ENOUGH_TEXTS", len(texts))
    save_model(fit_screen.with_screen(model, texts, scorer.encoder, CPU), tmp_path)
    sources = Scorer(load_model(tmp_path), scorer.encoder, CPU, AlarmSettings()).sources
    error = (sources.estimated_rows(texts) - sources.rows(texts)).square().mean()
    assert error < 0.5 * sources.berts_part(texts).var(0).mean()


def test_the_screen_costs_no_flag_on_real_posts(scorer, lone_posts):
    ordinary = read_lone_posts(lone_posts, "test", ORDINARY_SETS)[::40]
    noted = read_lone_posts(lone_posts, "test", ["noted"])[::10]
    views = [Cascade(cascade.posts).view() for cascade in ordinary + noted]
    found, whole = (scorer_with(scorer.encoder, screen).score(views) for screen in (True, False))
    assert np.mean([judgement.screened for judgement in found[: len(ordinary)]]) > 0.7
    assert [j.flagged(False) for j in found] == [j.flagged(False) for j in whole]
    is_noted = [False] * len(ordinary) + [True] * len(noted)
    aucs = [roc_auc_score(is_noted, [j.risk or 0 for j in judged]) for judged in (found, whole)]
    assert aucs[0] > aucs[1] - 0.005
