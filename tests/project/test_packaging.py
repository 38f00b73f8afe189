import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.made_up import run

ROOT = Path(__file__).parents[2]


def test_requirements_pin_versions_that_pyproject_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    for wanted in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]
    ):
        name = canonicalize_name(wanted.name)
        versions = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == name]
        assert versions, f"{name} is not pinned"
        assert all(version in wanted.specifier for version in versions)


def test_the_light_install_has_all_that_the_graph_role_and_the_clients_import():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text())
    light, whole = config["dependency-groups"]["light"], config["project"]["dependencies"]
    assert set(light) < set(whole)
    left_out = {canonicalize_name(Requirement(name).name) for name in set(whole) - set(light)}
    modules = [
        module
        for module, owners in packages_distributions().items()
        if left_out.intersection(map(canonicalize_name, owners))
    ]
    assert "torch" in modules
    used = "cli, worker.app, kafka.export, kafka.resume, local.broker, local.display, local.sample"
    used += ", sources.checks, sources.inputs, sources.jetstream"
    used += ", kafka.moderation, local.queue_display, local.dry_run, local.alert_filter"
    code = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    code += "\n".join(f"import rumorwatch.{name}" for name in used.split(", "))
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_wheel_scores_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    code = "import rumornet, rumorwatch.cli as c; print(rumornet.__file__, flush=True); c.main()"
    output = subprocess.check_output(
        [sys.executable, "-c", code, "score", "-"],
        input=run("sample").stdout,
        env=os.environ | {"PYTHONPATH": str(site)},
        cwd=tmp_path,
        text=True,
    ).splitlines()
    assert (site / "rumorwatch/py.typed").exists()
    assert Path(output[0]).is_relative_to(site)
    assert json.loads(output[-1])["trigger"] == "final"
