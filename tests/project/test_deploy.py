"""No container runs here. These check the files' form, and that all they name exists."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from rumorwatch.cli import main
from rumorwatch.local.jars import KAFKA_VERSION
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.settings import Memory
from rumorwatch.worker.health import serve_health

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
WORKER = main.commands["worker"]
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
MANIFESTS = [
    m for path in DEPLOY.glob("kubernetes/*") for m in yaml.safe_load_all(path.read_text())
]
SPECS = {(m["kind"], m["metadata"]["name"]): m.get("spec", m.get("data")) for m in MANIFESTS}
SETTINGS = SPECS["ConfigMap", "rumorwatch"]
GRAPH, SCORE = SPECS["StatefulSet", "rumorwatch-graph"], SPECS["Deployment", "rumorwatch-score"]
CONTAINERS = [spec["template"]["spec"]["containers"][0] for spec in (GRAPH, SCORE)]
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
STAGES = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE, re.M | re.S))
TEXT = "".join(
    p.read_text() for p in DEPLOY.rglob("*") if p.suffix in ("", ".yaml", ".yml") and p.is_file()
)


def size(quantity):
    number, unit = re.fullmatch(r"(\d+)(\w+)", quantity).groups()
    return int(number) * {"M": 10**6, "G": 10**9, "Gi": 2**30}[unit]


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
    copied = [name for line in re.findall(r"COPY (.+) \S+", DOCKERFILE) for name in line.split()]
    sent = re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)
    assert copied == sent and all((ROOT / name).exists() for name in copied)


def test_each_role_runs_its_own_image_and_not_as_root():
    assert [COMPOSE[role]["build"]["target"] for role in ("graph", "score")] == ["graph", "cpu"]
    assert [c["image"] for c in CONTAINERS] == ["rumorwatch:graph", "rumorwatch:cuda"]
    assert all("USER 10001" in STAGES[target] for target in ("graph", "cpu", "cuda"))


@pytest.mark.parametrize("problem", [None, "stalled"])
def test_the_images_health_check_follows_healthz(problem):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .* CMD (.+)", DOCKERFILE)[1])
    port = free_port()
    variables = {"RUMORWATCH_METRICS_PORT": str(port)}
    variables["http_proxy"] = f"http://{LOOPBACK}:{port}"  # which would answer 404
    with serve_health(LOOPBACK, port, lambda: problem, lambda: "reading state"):
        assert subprocess.call([sys.executable, *arguments], env=variables) == bool(problem)


def test_graph_workers_keep_their_state_on_a_volume_that_they_can_write():
    folder = re.search(r"RUMORWATCH_STATE_DIR=(\S+)", STAGES["base"])[1]
    assert re.search(rf"install -d -o rumorwatch .*{folder}", STAGES["base"])
    assert COMPOSE["graph"]["volumes"] == [f"state:{folder}"]
    (claim,) = GRAPH["volumeClaimTemplates"]
    assert CONTAINERS[0]["volumeMounts"] == [
        {"name": claim["metadata"]["name"], "mountPath": folder}
    ]
    assert GRAPH["template"]["spec"]["securityContext"]["fsGroup"]
    # A volume that outlived its pod would keep posts that are erased everywhere else.
    assert set(GRAPH["persistentVolumeClaimRetentionPolicy"].values()) == {"Delete"}


def test_a_graph_pod_has_room_for_what_the_autoscaler_gives_it():
    autoscaler = SPECS["HorizontalPodAutoscaler", "rumorwatch-graph"]
    targets = {
        metric["pods"]["metric"]["name"]: metric["pods"]["target"]["averageValue"]
        for metric in autoscaler["metrics"]
        if "pods" in metric
    }
    assert targets.keys() == {"rumorwatch_lag_posts", "rumorwatch_state_bytes"}
    volume = size(GRAPH["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"])
    tolerance, with_a_pod_down, compacting = 1.1, 2, 2
    held = size(targets["rumorwatch_state_bytes"]) * tolerance
    assert held * with_a_pod_down * compacting < volume
    warning = float(re.search(r'state_bytes\{place="disk"\} > (\S+)', TEXT)[1])
    assert held < warning < volume / compacting
    assert autoscaler["minReplicas"] >= 2
    budget = int(SETTINGS.get("RUMORWATCH_MEMORY", Memory.megabytes)) * 10**6
    resources = CONTAINERS[0]["resources"]
    assert size(resources["limits"]["memory"]) >= size(resources["requests"]["memory"]) > budget


def test_autoscalers_find_their_pods_and_leave_none_without_a_partition():
    for name in ("rumorwatch-graph", "rumorwatch-score"):
        autoscaler = SPECS["HorizontalPodAutoscaler", name]
        target = autoscaler["scaleTargetRef"]
        assert "replicas" not in SPECS[target["kind"], target["name"]]  # `apply` would reset it
        assert autoscaler["maxReplicas"] <= int(SETTINGS["RUMORWATCH_PARTITIONS"])
    labels = GRAPH["template"]["metadata"]["labels"]
    assert SPECS["Service", GRAPH["serviceName"]]["selector"] == labels
    assert SPECS["PodDisruptionBudget", "rumorwatch-graph"]["selector"]["matchLabels"] == labels


def test_a_scorer_finds_its_driver_and_is_replaced_without_a_spare_gpu():
    assert "LD_LIBRARY_PATH=/usr/local/nvidia/lib64" in STAGES["cuda"]
    assert SCORE["strategy"]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}
