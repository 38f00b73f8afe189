"""The tutorial's commands run on Apache Kafka, and print what it shows."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import RUMORWATCH, child_process
from tests.kafka_harness import eventually
from tests.project.examples import run_script

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
STEPS = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", PAGE, re.DOTALL)
# Risks, latencies and counts of stances move with the hardware.
VARYING = re.compile(r"\d+%|\d+\.\d+s|\d+(?= deny| query)")


def missing(shown, printed):
    """The lines that the page shows and the command did not print."""

    def steady(text):
        return " ".join(VARYING.sub("#", text).split())

    lines = (line.removeprefix("...") for line in shown.splitlines())
    return [line for line in lines if steady(line) not in steady(printed)]


def start(stack, script, shown):
    """For a command that has a terminal of its own."""
    command = [*RUMORWATCH, *shlex.split(script)[1:]]
    log = Path(f"{script.split()[1]}.log")
    process = stack.enter_context(child_process(command, stack.enter_context(log.open("wb"))))

    def is_ready():
        assert process.poll() is None, log.read_text()
        return not missing(shown, log.read_text())

    eventually(is_ready, seconds=600)  # the first start downloads the encoders


def test_the_tutorial(kafka_tools, tmp_path, monkeypatch, caplog):
    port = free_port()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUMORWATCH_PORT", str(port))
    monkeypatch.setenv("RUMORWATCH_BROKER", f"{LOOPBACK}:{port}")
    monkeypatch.setenv("RUMORWATCH_METRICS_PORT", str(free_port()))
    assert len(STEPS) == PAGE.count("```sh") > 10
    assert sum(bool(shown) for _, shown in STEPS) == PAGE.count("```text")

    def lacking(script, shown):
        caplog.clear()
        return missing(shown, run_script(script) + "\n".join(caplog.messages))

    with ExitStack() as stack:
        for script, shown in STEPS:
            command = script.split()[1]
            if command in ("broker", "worker"):
                start(stack, script, shown)
            elif command in ("alerts", "queue"):  # they only read, so they can wait for the worker
                eventually(lambda: not lacking(script, shown), seconds=60)  # noqa: B023
            else:
                assert not lacking(script, shown)
