"""The dashboard and the rules, with a real Prometheus."""

import http.client
import json
import os
import re
import runpy
import shutil
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from string import Template
from urllib.parse import urlencode

import pytest
import yaml

from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import child_process
from rumorwatch.local.sample import made_up_cascades
from tests.kafka_harness import TIMEOUT_S, create_topics, events, eventually, send, worker

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/rumorwatch.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
GROUPS = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}


@pytest.fixture
def prometheus_tools():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Prometheus is not installed")


def test_the_dashboard_is_what_its_builder_makes():
    build = runpy.run_path(DEPLOY / "grafana/build_dashboard.py")["build"]
    assert json.loads(build()) == DASHBOARD


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_a_panel_names_and_scales_what_it_draws(panel):
    """The SDK's defaults are zeros: no legend, no reducer, a palette of no colors."""
    options, unit = panel["options"], panel["fieldConfig"]["defaults"].get("unit")
    match panel["type"]:
        case "timeseries":
            assert options["legend"]["showLegend"] and options["legend"]["displayMode"] != "hidden"
        case "stat":
            assert options["reduceOptions"]["calcs"]
            assert options["colorMode"] == "none" or panel["fieldConfig"]["defaults"]["thresholds"]
        case other:
            assert other == "heatmap" and options["color"]["steps"] >= 2
            assert not options["calculate"] and panel["targets"][0]["format"] == "heatmap"
            unit = options["yAxis"]["unit"]
    assert unit in ("s", "cps", "short", "percentunit", "decbytes")
    assert all(target["legendFormat"] for target in panel["targets"])


def test_panels_fill_their_rows():
    cells = [
        (x, y)
        for place in (panel["gridPos"] for panel in DASHBOARD["panels"])
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    ]
    assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]


def test_every_rule_is_tested_documented_and_says_what_to_do():
    cases = (DEPLOY / "prometheus/rules_test.yml").read_text()
    manual = (DEPLOY.parent / "docs/deploying.md").read_text()
    assert set(re.findall(r'alertname="(\w+)"', cases)) == ALERTS.keys()
    assert set(re.findall(r"`(Rumorwatch\w+)`", manual)) == ALERTS.keys()
    for name, rule in ALERTS.items():
        assert rule["annotations"].keys() == {"summary", "action"}
        for label in re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"]):
            assert re.search(rf'alertname="{name}"[^}}]* {label}=', cases)


@pytest.mark.parametrize("command", ["test rules rules_test.yml", "check config prometheus.yml"])
def test_promtool(prometheus_tools, command):
    assert subprocess.call(["promtool", *command.split()], cwd=DEPLOY / "prometheus") == 0


def ask(port, expression):
    """The labels of each series with a value. Grafana's variables are as the dashboard opens."""
    variables = {v["name"]: v.get("allValue") for v in DASHBOARD["templating"]["list"]}
    variables |= {"__rate_interval": "1m", "__range": "1h"}
    expression = Template(expression).substitute(variables)
    with suppress(OSError), closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
        response = connection.getresponse()
        if response.status != 503:  # it is still starting
            rows = json.load(response)["data"]["result"]
            return [row["metric"] for row in rows if row["value"][1] != "NaN"]
    return []


def autoscaler_queries():
    """As prometheus-adapter fills in its template."""
    (rule,) = yaml.safe_load((DEPLOY / "prometheus/adapter.yml").read_text())["rules"]
    yield rule["seriesQuery"], "{{pod}}"
    for role in ("graph", "score"):
        *_, autoscaler = yaml.safe_load_all((DEPLOY / f"kubernetes/{role}.yaml").read_text())
        for metric in (m["pods"]["metric"] for m in autoscaler["spec"]["metrics"] if "pods" in m):
            assert metric["name"] in rule["seriesQuery"]
            labels = {"pod": role} | metric.get("selector", {}).get("matchLabels", {})
            matchers = ",".join(f'{name}="{value}"' for name, value in labels.items())
            query = rule["metricsQuery"].replace("<<.Series>>", metric["name"])
            query = query.replace("<<.LabelMatchers>>", matchers).replace("<<.GroupBy>>", "pod")
            yield query, "{{pod}}"


def test_every_panel_rule_and_autoscaler_finds_data_from_live_workers(
    prometheus_tools, broker, topics, tmp_path
):
    queries = [(t["expr"], t["legendFormat"]) for panel in PANELS for t in panel["targets"]]
    selector = r"\b(?:rumorwatch|process)_\w+\b(?!:)(?:\{.*?\})?"
    queries += {(found, "") for rule in RULES for found in re.findall(selector, rule["expr"])}
    queries += autoscaler_queries()
    assert len(queries) > 50
    port, rounds = free_port(), iter(range(999))
    create_topics(broker, topics)
    with (
        worker(broker, topics, tmp_path, "--role", "graph") as graph,
        worker(broker, topics, tmp_path, "--role", "score", "--threshold", "0.01") as score,
        (tmp_path / "prometheus.log").open("wb") as log,
    ):
        jobs = []
        for role, running in {"graph": graph, "score": score}.items():
            running.wait_until_ready(TIMEOUT_S)
            labels = {"namespace": "ours", "pod": role}
            target = {"targets": [f"{LOOPBACK}:{running.port}"], "labels": labels}
            jobs.append({"job_name": role, "static_configs": [target]})
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": jobs}
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with child_process([*command, f"--web.listen-address={LOOPBACK}:{port}"], log, tmp_path):

            def has_named_data(query, legend):
                named = set(re.findall(r"\{\{(\w+)\}\}", legend))
                rows = ask(port, query)
                return rows and all(named <= labels.keys() for labels in rows)

            def all_have_data():
                name = b"round-%d" % next(rounds)
                values = events(posts[:12] for posts in made_up_cascades())
                send(broker, topics, [b"{", *(v.replace(b"made-up", name) for v in values)])
                queries[:] = [query for query in queries if not has_named_data(*query)]
                print("without data:", queries)
                return not queries

            eventually(all_have_data, graph, score, seconds=60)
            critical = [r for r in ALERTS.values() if r["labels"]["severity"] == "critical"]
            assert not [rule["alert"] for rule in critical if ask(port, rule["expr"])]
