"""The manual's examples run, and what it names exists."""

import json
import re
from pathlib import Path
from typing import get_args

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner
from prometheus_client import REGISTRY

from rumorwatch.cli import main
from rumorwatch.formats import decode, feedback
from rumorwatch.formats.avro import AvroSchema
from rumorwatch.formats.errors import IgnoreReason, RejectReason
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.pipeline.alert import Alert
from rumorwatch.settings import Rules
from rumorwatch.sources.inputs import replay_cascades
from rumorwatch.worker import metrics
from tests.kafka.mock_registry import encoded
from tests.project.examples import run_script

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text()
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
}
MANUAL = "\n".join(PAGES.values())
TUTORIAL = PAGES[ROOT / "docs/tutorial.md"]  # which test_tutorial.py runs


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def schema(record):
    return json.loads((ROOT / f"docs/schemas/{record}.json").read_text())


@pytest.mark.parametrize(
    "script",
    [block for block in blocks("sh") if block.startswith("rumorwatch") and block not in TUTORIAL],
)
def test_shell_examples_run(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = run_script(script)
    written = re.findall(r"--(?:out|graphml) (\S+)", script)
    assert printed or written
    assert all(Path(name).stat().st_size for name in written)


def test_every_command_line_names_real_options():
    lines = re.findall(r"\brumorwatch ([a-z]+)((?: [^\n`|#&]*)?)", "\n".join(blocks("(?:sh|text)")))
    assert len(lines) > 10
    for name, rest in lines:
        known = {flag for parameter in main.commands[name].params for flag in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known


def test_every_command_worker_option_and_metric_is_documented():
    settings = PAGES[ROOT / "docs/settings.md"]
    flags = [parameter.opts[0] for parameter in main.commands["worker"].params]
    assert not [name for name in [*main.commands, *flags] if f"`{name}" not in settings]
    names = [
        family.name.removeprefix("rumorwatch_")
        for family in REGISTRY.collect()
        if "rumorwatch" in family.name
    ]
    assert metrics.POSTS and len(names) > 15
    assert not [name for name in names if f"`{name}" not in PAGES[ROOT / "docs/operations.md"]]


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", text)
        ):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), target
            headings = re.findall(r"^#+ (.+)", PAGES.get(path, ""), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert not anchor or anchor in slugs, (target, anchor)


@pytest.mark.parametrize("record", ["event", "alert", "feedback", "story"])
def test_the_published_schemas_are_current(record):
    assert json.loads(CliRunner().invoke(main, ["schema", record]).stdout) == schema(record)


def test_json_examples_fit_their_schemas_and_decode():
    lines = [line for block in blocks("json") if block[1] != "\n" for line in block.splitlines()]
    assert len(lines) >= 4
    for line in lines:
        jsonschema.validate(
            record := json.loads(line), schema("feedback" if "label" in record else "event")
        )
        if "label" in record:
            assert feedback.to_check(feedback.parse(line.encode()), (0, 0, 0)).label
        else:
            assert decode(line.encode(), 0)


def test_the_example_alert_is_whole_and_each_field_is_described():
    (example,) = (json.loads(block) for block in blocks("json") if block[1] == "\n")
    jsonschema.validate(example, schema("alert"))
    assert msgspec.json.decode(msgspec.json.encode(msgspec.convert(example, Alert))) == example
    page = PAGES[ROOT / "docs/alerts.md"]
    assert not [name for name in [*example, *example["evidence"]] if f"`{name}`" not in page]


def test_the_example_avro_schema_gives_a_post():
    (text,) = blocks("avro")
    body = encoded(json.loads(text), {"id": "2", "parent_id": "1", "created_at": 10**12})
    (post,) = decode(AvroSchema("the example", text).to_json(body), 0)
    assert (post.id, post.parent_id, post.created_ms) == ("2", "1", 10**12)


def test_every_reason_is_documented_and_the_readme_lists_every_page():
    reasons = get_args(RejectReason) + get_args(IgnoreReason)
    assert not [name for name in reasons if f"`{name}`" not in PAGES[ROOT / "docs/events.md"]]
    readme = PAGES[ROOT / "README.md"]
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_real_alerts_fit_their_schema(judge):
    check = feedback.to_check(feedback.Feedback("false", cascade_id="made-up-shark"), (0, 0, 0))
    run = FileRun(Rules(include_text=True), judge.scorer.manifest.forecast, [check])
    alerts = [
        a for batch in run.alerts(replay_cascades(made_up_cascades(), ""), judge) for a in batch
    ]
    assert any(alert.evidence for alert in alerts)
    validator = jsonschema.Draft202012Validator(schema("alert"))
    for alert in alerts:
        validator.validate(json.loads(msgspec.json.encode(alert)))
