"""The bundled model, with the real BERT."""

from dataclasses import replace

import msgspec
import pytest
import torch

from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.bundle.reader import load_reader
from rumornet.bundle.weights import load_model
from rumornet.cascade.graph import Cascade
from rumornet.encoders.encoder import Encoder
from rumornet.encoders.text_cache import TextCache
from rumornet.inference.alarm import Alarm, AlarmSettings, risk_of
from rumornet.inference.scorer import Scorer
from rumornet.text.format_1 import normalize
from rumornet.text.plain import plain
from rumorwatch.local.sample import made_up_cascades
from tests.made_up import source, star

CPU = torch.device("cpu")
VIEWS = [Cascade(posts[:size]).view() for posts in made_up_cascades() for size in (1, 9, 999)]


@pytest.fixture
def encoder(scorer):
    return scorer.encoder


def fresh(encoder, model=None):
    return Scorer(model or load_model(DEFAULT_MODEL), encoder, CPU, AlarmSettings())


def largest_gap(first, second):
    rows = [[list(j.probabilities.values()) for j in judged] for judged in (first, second)]
    return (torch.tensor(rows[0]) - torch.tensor(rows[1])).abs().max().item()


def test_a_result_does_not_depend_on_what_shares_its_batch(encoder):
    alone = fresh(encoder)
    one_by_one = [judgement for view in VIEWS for judgement in alone.score([view])]
    assert largest_gap(fresh(encoder).score(VIEWS), one_by_one) < 0.002


def test_the_fast_path_agrees_with_float32(scorer):
    exact = fresh(Encoder(scorer.manifest.encoder, CPU, "float32", load_reader(DEFAULT_MODEL)))
    assert largest_gap(exact.score(VIEWS), scorer.score(VIEWS)) < 0.03


def test_each_text_is_encoded_once(encoder, monkeypatch):
    encoded = {name: [] for name in ("sources", "sentences", "claims", "replies")}
    for name, own in encoded.items():
        real = getattr(encoder, name)
        monkeypatch.setattr(encoder, name, lambda t, own=own, real=real: own.extend(t) or real(t))
    scorer = fresh(encoder)
    scorer.score(VIEWS[::2])
    unscreened = [v for v, j in zip(VIEWS, scorer.score(VIEWS), strict=True) if not j.screened]
    sources = sorted({plain(view.source_text) for view in VIEWS})
    assert sorted(encoded["sentences"]) == sorted(encoded["claims"]) == sources
    assert sorted(encoded["sources"]) == sorted({plain(view.source_text) for view in unscreened})
    assert sorted(encoded["replies"]) == sorted(
        {plain(t) for v in VIEWS for t in v.replies.values()}
    )


def test_the_cache_drops_the_least_recently_used():
    computed = []

    def compute(texts):
        computed.extend(texts)
        return torch.tensor([[float(text)] for text in texts])

    cache = TextCache(compute, capacity=2, width=1, device=CPU)
    for texts in ("12", "1", "313", "", "21"):
        assert cache.rows(list(texts)).flatten().tolist() == list(map(float, texts))
    assert computed == list("1232")


@pytest.mark.parametrize(
    "part",
    [
        *["text.convolutions", "text.lstm", "valve.vae.encode", "reply_node", "source_node"],
        *["top_down", "bottom_up", "branch_weights", "stance_node"],
        *["direct.claim", "direct.dispute", "direct.spread", "direct.trust"],
    ],
)
def test_every_part_of_the_shipped_network_moves_the_result(encoder, part):
    model = load_model(DEFAULT_MODEL)
    for name, parameter in model.network.named_parameters():
        if name.startswith(part):
            parameter.data = parameter.data.flip(0)
    views = VIEWS[1:6]
    assert largest_gap(fresh(encoder, model).score(views), fresh(encoder).score(views)) > 1e-4


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no_source_text"),
        ("@someone https://example.org 123 \N{SHARK}", "no_source_text"),
        ("这是一条虚构的消息 https://example.org", "unsupported_language"),
        ("Это выдуманная новость", "unsupported_language"),
        (
            "Esta es una noticia inventada sobre el puente que no se ha caído",
            "unsupported_language",
        ),
        ("Le pont de la ville est fermé depuis ce matin, selon la police", "unsupported_language"),
        ("BREAKING: Marrowby ferry capsizes off Port Ansel", None),
        ("nul \0 and long " * 999, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_it_abstains_where_it_has_no_basis(scorer, text, reason):
    (judgement,) = scorer.score([Cascade([source(text=text), *star("s", 5)]).view()])
    assert (judgement.reason, judgement.verdict == "abstain") == (reason, bool(reason))


def test_text_is_normalised_for_format_1():
    assert normalize("@a @b_2  Q&amp;A\nhttps://t.co/x URL a@b.org") == "@user Q&A url url a@b.org"
    assert normalize("@a.example.org @b@c.social see example.org/a... 9.5/10") == (
        "@user see url 9.5/10"
    )


def test_the_threshold_keeps_the_held_out_non_rumors_within_the_budget():
    manifest = read_manifest(DEFAULT_MODEL)
    for settings in (AlarmSettings(0.01), AlarmSettings(0.05), AlarmSettings(0.05, 0.02)):
        alarm = Alarm(manifest, settings)
        flagged = [
            risk_of(alarm.probabilities(p)) > alarm.threshold for p in manifest.non_rumor_peaks
        ]
        assert 0.5 < sum(flagged) / len(flagged) / settings.false_alarm_budget <= 1


def test_the_rumor_share_moves_the_odds_by_bayes_rule():
    manifest = msgspec.structs.replace(read_manifest(DEFAULT_MODEL), rumor_share=0.5)
    alarm = Alarm(manifest, replace(AlarmSettings(), rumor_share=0.1))
    assert list(alarm.probabilities([0.1, 0.45, 0.45, 0]).values()) == pytest.approx(
        [0.5, 0.25, 0.25, 0]
    )
