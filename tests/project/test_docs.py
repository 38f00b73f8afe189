"""The manual's examples run, and what it names exists."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner
from prometheus_client import REGISTRY

from rumorwatch.cli import main
from rumorwatch.formats import decode, feedback
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.sample import made_up_cascades
from rumorwatch.settings import Rules
from rumorwatch.sources.inputs import replay_cascades
from rumorwatch.worker import metrics

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def schema(record):
    return json.loads((ROOT / f"docs/schemas/{record}.json").read_text())


@pytest.mark.parametrize(
    "script", [block for block in blocks("sh") if block.startswith("rumorwatch")]
)
def test_shell_examples_run(script, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    assert subprocess.call(command, cwd=tmp_path, env=os.environ | {"PATH": path}) == 0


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
    lines = [line for block in blocks("json") for line in block.splitlines()]
    assert len(lines) >= 4
    for line in lines:
        jsonschema.validate(
            record := json.loads(line), schema("feedback" if "label" in record else "event")
        )
        if "label" in record:
            assert feedback.to_check(feedback.parse(line.encode()), (0, 0, 0)).label
        else:
            assert decode(line.encode(), 0)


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
