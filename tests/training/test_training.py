"""`train` and `evaluate` on made-up events, with a small real encoder."""

import json
import random
from itertools import product
from pathlib import Path

import msgspec
import pytest
import torch
from click.testing import CliRunner

from rumornet.bundle.manifest import DEFAULT_MODEL, read_manifest
from rumornet.bundle.reader import READER_FILE, load_reader, reader_bytes
from rumornet.cascade.graph import Cascade
from rumornet.corpora.labelled import LabelledCascade
from rumornet.corpora.posts import read_lone_posts
from rumornet.encoders.backends import load_transformer
from rumornet.evaluation.runs import Study
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.text.lexicon import WordCounts
from rumornet.text.plain import plain
from rumornet.text.stances import ROLES, STANCES
from rumornet.training.examples import Example
from rumornet.training.fit import choose_reader
from rumornet.training.fit_forecast import fit_forecast
from rumornet.training.lessons import Lesson
from rumornet.training.training_set import corpus_blind_weights
from rumornet.training.tune_reader import tune_reader
from rumorwatch.cli import main
from rumorwatch.formats import native
from tests.made_up import chain, json_lines, source, star
from tests.made_up_claims import ACCEPTANCES, DENIALS, risks

CPU, SMALL_ENCODER = torch.device("cpu"), "sentence-transformers/all-MiniLM-L6-v2"
CLAIMS = {
    "non-rumor": ["the council opens a library", "tickets go on sale", "the marathon route is out"],
    "false": ["aliens landed", "they hid the miracle cure", "a shark swims down the street"],
    "true": ["police confirm an arrest", "officials confirm a fire", "the mayor has resigned"],
    "unverified": ["some say a bomb was found", "unconfirmed gunfire", "maybe a hostage is held"],
}
PLACES = ["Marrowby", "Port Ansel", "Lindow", "Tessaly", "Old Quay", "Fenwick", "Harlow Cross"]


def made_up_corpus(count=160):
    draw = random.Random(0)
    cascades = []
    for number in range(count):
        label, name = list(CLAIMS)[number % 4], f"c{number}"
        claim, place = draw.choice(CLAIMS[label]), draw.choice(PLACES)
        posts = [source(name, text=f"{claim} in {place}"), *chain(name, draw.randint(4, 9))]
        posts += star(name, draw.randint(0, 20), start=10)
        posts = [
            msgspec.structs.replace(p, created_ms=p.created_ms + number * 10**6) for p in posts
        ]
        cascades.append(LabelledCascade(posts, label, "made up", f"{label} {place}"))
    return cascades


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, cascades = tmp_path_factory.mktemp("training"), made_up_corpus()
    (folder / "events").write_bytes(b"\n".join(native.encode(p) for c in cascades for p in c.posts))
    rows = [f"{c.source.id},{c.label},{c.story}" for c in cascades]
    (folder / "labels").write_text("\n".join(["cascade_id,label,story", *rows]))
    return folder


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def invoke(name, files, *options, labels=None):
    arguments = [name, files / "events", "--labels", labels or files / "labels", *options]
    arguments += ["--encoder", SMALL_ENCODER, "--epochs", 2]
    arguments += ["--cache-dir", files / "cache"]
    return command(*arguments)


@pytest.mark.parametrize("two_classes", [False, True])
def test_a_trained_model_holds_no_text_and_scores_what_it_learnt(files, tmp_path, two_classes):
    assert (
        invoke("train", files, "--out", tmp_path, *["--two-classes"] * two_classes).exit_code == 0
    )
    assert not any(b"shark" in path.read_bytes() for path in tmp_path.iterdir())
    scored = CliRunner().invoke(main, ["score", str(files / "events"), "--model", str(tmp_path)])
    finals = {a["cascade_id"]: a for a in json_lines(scored.stdout) if a["trigger"] == "final"}
    for cascade in made_up_corpus():
        label = "rumor" if two_classes and cascade.label != "non-rumor" else cascade.label
        assert finals[cascade.source.id]["verdict"] == label


def write_sheet(path):
    labels = ("Real", "Fake")
    rows = [
        f'{number},"{claim}, they say in {place}",{labels[kind != "non-rumor"]}'
        for kind in ("non-rumor", "false")
        for number, (claim, place) in enumerate(product(CLAIMS[kind], [*PLACES, "Lund", "Ayr"]))
    ]
    path.write_text("\n".join(["id,text,label", *rows, "99,not yet labelled,"]))
    return path


def test_a_sheet_trains_a_model_that_evaluate_compares_with_another(files, tmp_path):
    sheet, model = write_sheet(tmp_path / "sheet.csv"), tmp_path / "mine"
    mapped = [sheet, "--map-label", "fake=rumor", "--map-label", "Real=non-rumor"]
    small = ["--encoder", SMALL_ENCODER, "--epochs", 2, "--cache-dir", files / "cache"]
    assert "say which it means with --map-label" in command("train", sheet, *small).stderr
    trained = command("train", *mapped, *small, "--rumor-share", 0.2, "--out", model)
    assert "trained on 54 cascades" in trained.stdout
    assert read_manifest(model).stream_rumor_share == 0.2
    scorer = Scorer.load(model, "cpu", AlarmSettings())
    denied, accepted = (risks(scorer, ["Aliens!"], replies) for replies in (DENIALS, ACCEPTANCES))
    assert denied == pytest.approx(accepted, abs=1e-6)  # it has learnt nothing of replies

    models = ["--model", model, "--model", DEFAULT_MODEL, "--out", tmp_path]
    assert "trains nothing" in command("evaluate", *mapped, *models, "--folds", 3).stderr
    assert "1: mine" in command("evaluate", *mapped, *models).stdout
    runs = json.loads((tmp_path / "report.json").read_text())["runs"]
    mine, bundled = (run["seeds"][0]["figures"]["Whole cascades"] for run in runs)
    assert mine["accuracy"] == 1
    assert mine["majority class baseline: accuracy"] == 0.5
    assert bundled["majority class baseline: accuracy"] == 0.5


def test_a_tuned_reader_learns_its_lessons_and_survives_saving(tmp_path):
    said = {"claim": "purple ferry", "ordinary": "green ferry", "deny": "oak", "support": "elm"}
    lessons = [Lesson(f"{text} {n}", key, 6) for key, text in said.items() for n in range(40)]
    reader = tune_reader(lessons, SMALL_ENCODER, CPU, seed=0)
    (tmp_path / READER_FILE).write_bytes(reader_bytes(reader))
    reader, texts = load_reader(tmp_path), list(said.values())
    vectors = load_transformer(SMALL_ENCODER, CPU, "auto", reader.layers).means(texts, 16)
    claims = reader.claims(vectors, WordCounts.of(texts))
    assert min(claims[0, :2]) > 0 > max(claims[1, :2])
    stances = reader.stances(vectors)[2:].argmax(1)
    assert [STANCES[stance] for stance in stances] == ["deny", "support"]


def test_tune_learns_from_no_post_that_fits_or_measures(lone_posts, tmp_path, monkeypatch):
    taught = []

    def briefly(lessons, *arguments):
        taught.extend(lessons)
        return tune_reader(lessons[::500], *arguments)

    monkeypatch.setattr("rumornet.training.tune_reader.tune_reader", briefly)
    assert command("tune", lone_posts, "--out", tmp_path).exit_code == 0
    assert load_reader(tmp_path).layers
    assert {lesson.answer for lesson in taught} == {*ROLES, *STANCES}
    texts = {lesson.text for lesson in taught}
    for part in ("fitting", "test"):
        held = [plain(cascade.source.text) for cascade in read_lone_posts(lone_posts, part)]
        assert sum(text in texts for text in held) < 0.02 * len(held)  # people copy posts


def test_a_model_for_another_language_has_no_reader():
    def cascades(text):
        return [LabelledCascade.lone(source(text=text), "false", "")]

    assert choose_reader(DEFAULT_MODEL, cascades("这是一条虚构的消息")) is None
    assert choose_reader(DEFAULT_MODEL, cascades("This is a made-up message"))


def test_evaluate_writes_one_report_and_resumes(files, tmp_path, monkeypatch):
    options = ["--out", tmp_path, "--folds", 3, "--split", "story", "--split", "time"]
    first = invoke("evaluate", files, *options)
    runs = json.loads((tmp_path / "report.json").read_text())["runs"]
    assert [sum(map(sum, run["seeds"][0]["confusion"])) for run in runs] == [160, 53]
    for run in runs:
        figures = run["seeds"][0]["figures"]["Whole cascades"]
        assert min(figures["accuracy"], figures["TF-IDF baseline: accuracy"]) > 0.9
    assert (tmp_path / "report.html").read_text().count("<img") == 2

    monkeypatch.setattr("rumornet.evaluation.runs.fit_model", None)
    assert invoke("evaluate", files, *options).stdout == first.stdout


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["c0,non-rumor", "c1,false"], "too few examples (1 non-rumor, 1 false)"),
        (["c0,non-rumor", "c1,fake"], "line 3: unknown label 'fake'"),
        (["c0,rumor", "c1,false"], "mix two classes with four"),
        (["c0,TRUE", "c1,FALSE"], "`true` means a rumor that proved true"),
        (["nobody,false"], "name no source post in the events, such as 'nobody'"),
    ],
)
def test_unusable_labels_get_a_message(files, tmp_path, rows, cause):
    (tmp_path / "labels").write_text("\n".join(["cascade_id,label", *rows]))
    result = invoke("train", files, "--out", tmp_path, labels=tmp_path / "labels")
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize("split", ["random", "story", "time"])
def test_nothing_of_a_test_fold_reaches_training(split):
    examples = [Example(cascade, "", [], []) for cascade in made_up_corpus()]
    tested = []
    for train, test in Study(examples[::3], examples, 5, None, Path()).divide(split, seed=0):
        known, unknown = ([example.cascade for example in part] for part in (train, test))
        tested += [cascade.source.id for cascade in unknown]
        assert not {c.source.id for c in known} & {c.source.id for c in unknown}
        if split == "story":
            assert not {c.story for c in known} & {c.story for c in unknown}
        if split == "time":
            times = [[c.source.created_ms for c in part] for part in (known, unknown)]
            assert max(times[0]) < min(times[1])
    assert len(tested) == len(set(tested)) == (11 if split == "time" else 54)


def test_weights_give_each_corpus_the_same_mix_of_labels():
    members = [("A", "true")] * 9 + [("A", "false")] + [("B", "true")] * 3 + [("B", "false")] * 7
    weights = corpus_blind_weights(
        [LabelledCascade([], label, name, "") for name, label in members]
    )
    assert [weights[:9].sum(), weights[10:13].sum()] == pytest.approx([6, 6])


def test_the_forecast_learns_that_fast_cascades_end_larger():
    def cascade(size, gap_ms):
        posts = [source(), *star("s", size - 1)]
        return [msgspec.structs.replace(p, created_ms=n * gap_ms) for n, p in enumerate(posts)]

    fast, slow = cascade(400, 1000), cascade(40, 600_000)
    forecast = fit_forecast([LabelledCascade(p, "", "", "") for p in [fast, slow] * 60], seed=0)
    sizes = [forecast.final_size(Cascade(posts[:20])) for posts in (fast, slow)]
    assert sizes == pytest.approx([400, 40], rel=0.3)
