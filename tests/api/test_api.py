"""`rumorwatch.score` and `rumorwatch.Detector`, on the made-up sample."""

import gzip
import html
import inspect
import json
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

import rumorwatch
from rumorwatch.api.settings import Settings, parse
from rumorwatch.cli import main
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.sample import FACT_CHECK
from rumorwatch.settings import Rules
from rumorwatch.sources.batch import Batch, Line
from tests.kafka_harness import events as encoded
from tests.made_up import fixed_growth, json_lines, source, star

SAMPLE = CliRunner().invoke(main, ["sample"]).stdout
EVENTS = json_lines(SAMPLE)


@pytest.fixture(autouse=True)
def loaded_once(judge, monkeypatch, tmp_path):
    monkeypatch.setattr("rumorwatch.scoring.judge.Judge.load", lambda _: judge)
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)
    monkeypatch.chdir(tmp_path)


def lasting(alerts):
    """Without the clock, and with no more digits than every batch agrees on."""
    fields = ("alert_id", "trigger", "posts", "status", "basis", "cascade_age_s", "text")
    return [(*(alert[field] for field in fields), round(alert["risk"], 2)) for alert in alerts]


def test_every_kind_of_input_gives_the_commands_alerts():
    Path("events").write_text(SAMPLE)
    Path("checks").write_text(json.dumps(FACT_CHECK))
    options = ["--feedback", "checks", "--min-posts", "50", "--include-text"]
    printed = json_lines(CliRunner().invoke(main, ["score", "events", *options]).stdout)
    frame = pd.DataFrame(EVENTS)
    frame["created_at"] = pd.to_datetime(frame["created_at"], unit="s", utc=True).dt.round("ms")
    for events, feedback in [
        (iter(EVENTS), [FACT_CHECK]),
        (SAMPLE.splitlines(), FACT_CHECK),
        ("events", Path("checks")),
        (frame.set_index("id"), pd.DataFrame([FACT_CHECK])),
        (frame.convert_dtypes(), [FACT_CHECK]),
        (pa.Table.from_pandas(frame), [FACT_CHECK]),
    ]:
        alerts = rumorwatch.score(events, feedback, min_posts=50, include_text=True)
        assert lasting(alerts) == lasting(printed)
    assert "fact_check" in {alert["basis"] for alert in alerts}
    assert json.loads(json.dumps(alerts)) == alerts
    assert alerts[0].keys() == printed[0].keys()


def test_the_looks_do_not_depend_on_how_the_input_was_cut():
    lines = [Line(0, value) for value in encoded([[source()], star("s", 4500)])]

    def looks(size):
        run, seen = FileRun(Rules(), fixed_growth(100)), []
        batches = (Batch("", lines[at : at + size]) for at in range(0, len(lines), size))
        list(run.alerts(batches, lambda due: seen.extend(r.look.posts for r in due) or []))
        return seen

    assert looks(7) == looks(1900) == looks(5000) != []


def test_a_detector_is_fed_bit_by_bit():
    detector = rumorwatch.Detector(min_posts=50)
    early = detector.add(EVENTS[:400]) + detector.add([b"{oops", {"limit": {}}])
    assert early
    assert {alert["trigger"] for alert in early} <= {"checkpoint", "growth"}
    assert {alert["trigger"] for alert in detector.finish()} == {"final"}
    detector.add(EVENTS[400:])
    sizes = {alert["cascade_id"]: alert["posts"] for alert in detector.finish()}
    assert (sizes["made-up-singer"], sizes["made-up-shark"]) == (180, 90)
    assert detector.check([FACT_CHECK])[0]["basis"] == "fact_check"
    assert detector.check([FACT_CHECK | {"label": None}])[0]["basis"] == "model"
    counts = {"ignored": {"notice": 1}, "rejected": {"invalid_json": 1}, "posts": len(EVENTS)}
    assert detector.counts == counts | {"records": len(EVENTS) + 2}


def test_an_explanation_shows_in_a_notebook_and_keeps_text_as_text():
    detector = rumorwatch.Detector(min_posts=1, column={"text": "words"})
    detector.add({"id": 7, "words": '"><script>alert(1)</script> The ferry has sunk'})
    detector.finish()
    explanation = detector.explain(7)
    frame = re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', explanation._repr_html_()
    )
    assert html.unescape(frame[1]) == explanation.html
    assert "<script>" not in explanation.html
    assert (explanation.alerts[-1]["trigger"], list(explanation.tree)) == ("final", ["7"])
    with pytest.raises(rumorwatch.UserError, match="no cascade 'nobody'"):
        detector.explain("nobody")


def test_a_cut_off_file_fails_after_the_alerts_of_what_was_read():
    Path("events.gz").write_bytes(gzip.compress(SAMPLE.encode())[:-200])
    result = CliRunner().invoke(main, ["score", "events.gz"])
    assert (result.exit_code, json_lines(result.stdout)[-1]["trigger"]) == (1, "final")
    assert "events.gz is damaged or cut off" in result.stderr
    detector = rumorwatch.Detector()
    with pytest.raises(rumorwatch.UserError, match="cut off"):
        detector.add("events.gz")
    assert {alert["trigger"] for alert in detector.finish()} > {"final"}


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"min_post": 3}, TypeError, "unknown setting 'min_post'"),
        ({"min_posts": 0}, ValueError, "min_posts: 0 is not in the range"),
        ({"checkpoints": [0.1, 7]}, ValueError, "checkpoints: "),
        ({"column": {"words": "a"}}, ValueError, "column: 'words' is no field"),
        ({"column": {"text": "wrods"}}, rumorwatch.UserError, "no such column"),
        ({"feedback": [{"cascade_id": 1, "label": "fals"}]}, rumorwatch.UserError, "unknown label"),
        ({"events": [{"words": "a"}]}, rumorwatch.UserError, "Its keys are words"),
        ({"events": "absent.csv"}, rumorwatch.UserError, "cannot read absent.csv"),
        ({"events": '{"id": 1}'}, TypeError, "in a list"),
    ],
)
def test_a_mistake_is_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        rumorwatch.score(**{"events": EVENTS[:2]} | arguments)


def test_no_events_give_no_alerts():
    assert rumorwatch.score([]) == rumorwatch.score(pd.DataFrame()) == []


def test_the_settings_are_the_commands_options():
    flags = {parameter.opts[0] for parameter in main.commands["score"].params}
    own = {"--" + name.replace("_", "-") for name in inspect.get_annotations(Settings)}
    assert own == flags - {"sources", "--feedback", "--json"}
    rules, scoring, *_ = parse({"checkpoints": (0.2, 0.5), "threshold": 0.4, "include_text": False})
    assert (rules.checkpoints, scoring.alarm.threshold, rules.include_text) == (
        (0.2, 0.5),
        0.4,
        False,
    )


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    Path("events.jsonl").write_text(SAMPLE)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "Risk" in Path("singer.html").read_text()


def test_a_detector_has_the_commands_queue_and_takes_a_storys_verdict():
    Path("events").write_text(SAMPLE)
    printed = json_lines(CliRunner().invoke(main, ["queue", "events", "--json"]).stdout)
    detector = rumorwatch.Detector()
    detector.add(EVENTS)
    detector.finish()
    rows = detector.queue()
    assert [row["cascade_ids"] for row in rows] == [row["cascade_ids"] for row in printed]
    story_id, lead = rows[0]["story_id"], rows[0]["cascade_ids"][0]
    changed = detector.check({"story_id": story_id, "label": "false"})
    assert (lead, "fact_check") in {(alert["cascade_id"], alert["basis"]) for alert in changed}
    assert detector.queue()[-1]["story_id"] == story_id
    assert lead in detector.explain(story_id).html
