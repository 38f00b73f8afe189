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
from urllib.parse import urlencode

import pytest
import yaml

from rumorwatch.local.processes import LOOPBACK, child_process, free_port
from rumorwatch.local.sample import made_up_cascades
from tests.kafka_harness import events, eventually, send, worker

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/rumorwatch.json").read_text())


@pytest.fixture
def prometheus_tools():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Prometheus is not installed")


def test_the_dashboard_is_what_its_builder_makes():
    build = runpy.run_path(DEPLOY / "grafana/build_dashboard.py")["build"]
    assert json.loads(build()) == DASHBOARD


@pytest.mark.parametrize("command", ["test rules rules_test.yml", "check config prometheus.yml"])
def test_promtool(prometheus_tools, command):
    assert subprocess.call(["promtool", *command.split()], cwd=DEPLOY / "prometheus") == 0


def has_data(port, expression):
    expression = expression.replace("$job", "rumorwatch").replace("$__rate_interval", "1m")
    with suppress(OSError), closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
        response = connection.getresponse()
        if response.status != 503:  # it is still starting
            return any(row["value"][1] != "NaN" for row in json.load(response)["data"]["result"])
    return False


def test_every_panel_and_rule_finds_data_from_a_live_worker(
    prometheus_tools, broker, topics, tmp_path
):
    queries = [t["expr"] for panel in DASHBOARD["panels"] for t in panel.get("targets", ())]
    rules = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"][0]["rules"]
    queries += re.findall(r"\brumorwatch_\w+\b(?!:)", " ".join(rule["expr"] for rule in rules))
    assert len(queries) > 30
    port, rounds = free_port(), iter(range(999))
    with (
        worker(broker, topics, tmp_path, "--threshold", "0.01") as running,
        (tmp_path / "prometheus.log").open("wb") as log,
    ):
        running.wait_until_ready()
        job = {
            "job_name": "rumorwatch",
            "static_configs": [{"targets": [f"{LOOPBACK}:{running.port}"]}],
        }
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with child_process([*command, f"--web.listen-address={LOOPBACK}:{port}"], log, tmp_path):

            def all_have_data():
                name = b"round-%d" % next(rounds)
                values = events(posts[:12] for posts in made_up_cascades())
                send(broker, topics, [b"{", *(v.replace(b"made-up", name) for v in values)])
                queries[:] = [query for query in queries if not has_data(port, query)]
                print("without data:", queries)
                return not queries

            eventually(all_have_data, running, seconds=60)
