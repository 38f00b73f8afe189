import os
import re
import signal
import socket
import subprocess

import pytest

from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.local.sample import made_up_cascades
from tests.made_up import run


def assert_refused(port):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((LOOPBACK, int(port)))


def test_the_demo_shows_verdicts_and_cleans_up_on_ctrl_c(kafka_tools):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RUMORWATCH, "demo"], start_new_session=True, **pipes) as demo:
        header, row = demo.stdout.readline(), demo.stdout.readline()
        os.killpg(demo.pid, signal.SIGINT)  # as a terminal does
        _, log = demo.communicate(timeout=60)
    assert (demo.returncode, header.split()[0]) == (0, "status"), log
    assert row.split()[2].startswith("made-up-")
    assert "Traceback" not in log
    kafka_port, metrics_port = re.findall(r"127\.0\.0\.1:(\d+)", log)
    assert_refused(kafka_port)
    assert_refused(metrics_port)


def test_without_java_the_demo_runs_in_process_and_says_so(tmp_path):
    demo = run("demo", "--speed", "1000", env=os.environ | {"PATH": str(tmp_path)})
    assert demo.returncode == 0, demo.stderr
    assert demo.stderr.count("Java is not installed") == 1
    rows = [row.split() for row in demo.stdout.splitlines() if " final " in row]
    assert len(rows) == len(made_up_cascades())
    flagged = {row[2].removeprefix("made-up-") for row in rows if row[0] == "upheld"}
    assert flagged == {"tap-water", "singer", "shark"}
    assert "fact-check: false" in demo.stdout


def test_the_broker_keeps_its_data_over_a_restart(kafka_tools, tmp_path):
    port = free_port()
    command = [*RUMORWATCH, "broker", "--port", str(port), "--data-dir", str(tmp_path / "a b")]
    for _ in range(2):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as broker:
            try:
                assert any("is ready" in line for line in broker.stderr)
                assert "cannot listen" in run(*command[3:]).stderr
                published = run("publish", "-", "--broker", f"{LOOPBACK}:{port}", stdin='{"id": 1}')
                assert published.returncode == 0
            finally:
                broker.terminate()
        assert broker.returncode == 0
        assert_refused(port)
    segments = (tmp_path / "a b/log").glob("tweets.raw-*/*.log")
    assert sum(path.read_bytes().count(b'{"id": 1}') for path in segments) == 2
