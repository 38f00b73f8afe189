"""No container runs here. These check the files' form, and that all they name exists."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from rumorwatch.cli import main
from rumorwatch.local.jars import KAFKA_VERSION
from rumorwatch.settings import Topics

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
WORKER = main.commands["worker"]
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
MANIFESTS = [
    m for path in DEPLOY.glob("kubernetes/*") for m in yaml.safe_load_all(path.read_text())
]
CONTAINERS = [
    m["spec"]["template"]["spec"]["containers"][0] for m in MANIFESTS if m["kind"] == "Deployment"
]
TEXT = "".join(
    p.read_text() for p in DEPLOY.rglob("*") if p.suffix in ("", ".yaml", ".yml") and p.is_file()
)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda m: m["kind"])
def test_manifests_fit_the_kubernetes_schema(manifest):
    assert kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_compose_accepts_its_files_and_demands_a_password():
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    command = ["docker-compose", "-f", "compose.yaml", "-f", "compose.cuda.yaml", "config", "-q"]
    codes = [
        subprocess.call(command, cwd=DEPLOY, env=os.environ | {"GRAFANA_PASSWORD": password})
        for password in ("made up", "")
    ]
    assert codes[0] == 0 != codes[1]


def test_every_command_and_setting_exists():
    cuda = yaml.safe_load((DEPLOY / "compose.cuda.yaml").read_text())["services"]["score"]
    commands = [service["command"] for service in (COMPOSE["graph"], COMPOSE["score"], cuda)]
    for name, *arguments in [*commands, *(container["args"] for container in CONTAINERS)]:
        assert main.commands[name].make_context(name, arguments).params["role"] != "all"
    variables = {parameter.envvar for parameter in WORKER.params} | {"RUMORWATCH_SASL_PASSWORD"}
    assert set(re.findall(r"RUMORWATCH_\w+", TEXT)) <= variables
    assert set(re.findall(r"topic: ([\w.-]+)", TEXT)) == {
        Topics.raw,
        Topics().mail,
        Topics().requests,
    }
    assert COMPOSE["kafka"]["image"].endswith(KAFKA_VERSION)


def test_ports_and_paths_agree():
    port = WORKER.make_context("worker", []).params["metrics_port"]
    named = re.findall(r"(?:EXPOSE|[pP]ort\"?:) \"?(\d+)", TEXT)
    assert set(named) == {str(port)}
    for container in CONTAINERS:
        paths = {container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("liveness", "readiness")}
        assert paths == {"/healthz", "/readyz"}
    inside = COMPOSE["graph"]["environment"]["RUMORWATCH_BROKER"]
    assert inside in COMPOSE["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    for service in COMPOSE.values():
        assert all(mapping.startswith("127.0.0.1:") for mapping in service.get("ports", ()))
        mounts = [volume.partition(":")[0] for volume in service.get("volumes", ())]
        assert all((DEPLOY / mount).exists() for mount in mounts if mount.startswith("."))
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    copied = [name for line in re.findall(r"COPY (.+) \S+", dockerfile) for name in line.split()]
    assert copied and all((ROOT / name).exists() for name in copied)
    assert all("USER 10001" in stage for stage in dockerfile.split("FROM base")[1:])
