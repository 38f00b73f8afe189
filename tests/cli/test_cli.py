import json
import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import pytest

from rumornet.cascade.graph import Cascade
from rumorwatch.local.display import AlertPrinter
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.pipeline.alert import AlertEvidence, decide
from rumorwatch.pipeline.evidence import CitedReply, Span, Spread
from rumorwatch.pipeline.messages import Look, ScoreRequest
from rumorwatch.sources.inputs import paced, read_sources
from tests.cluster import judge
from tests.made_up import json_lines, run, source

ALERT_FIELDS = {
    *("schema", "alert_id", "revision", "cascade_id", "trigger", "checkpoint", "posts"),
    *("expected_size", "verdict", "confidence", "probabilities", "rumor_probability", "flagged"),
    *("status", "basis", "model", "cascade_age_s", "latency_ms", "emitted_at", "risk"),
}


def imported_by(module):
    code = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_help_and_the_worker_import_nothing_heavy():
    assert not imported_by("rumorwatch.cli") & {"torch", "numpy", "faust", "kafka", "networkx"}
    assert not imported_by("rumorwatch.api") & {"torch", "pandas", "pyarrow", "faust", "kafka"}
    assert not imported_by("rumorwatch.worker.app") & {"torch", "transformers"}


def test_score_reads_a_windows_file_and_standard_input_and_reports_bad_lines(tmp_path):
    lines = run("sample").stdout.splitlines()
    saved = "\ufeff" + "\r\n".join([*lines[:100], "", "{oops", *lines[100:300]])
    (tmp_path / "a.jsonl").write_text(saved, newline="")
    (temporary := tmp_path / "temporary").mkdir()
    env = os.environ | {"RUMORWATCH_MIN_POSTS": "50", "TMPDIR": str(temporary)}
    result = run("score", tmp_path / "a.jsonl", "-", stdin="\n".join(lines[300:]), env=env)
    assert result.returncode == 0
    assert not [*temporary.glob("rumorwatch-*")]  # the quick exit still clears the posts away
    assert "a.jsonl, line 102: rejected" in result.stderr
    assert f"{len(lines)} posts, 0 ignored, 1 rejected" in result.stderr
    alerts = json_lines(result.stdout)
    assert sorted(a["posts"] for a in alerts if a["trigger"] == "final") == [60, 90, 140, 180, 220]
    assert len({alert["alert_id"] for alert in alerts}) == len(alerts)
    for alert in alerts:
        probabilities = alert["probabilities"]
        assert alert.keys() >= ALERT_FIELDS
        assert list(probabilities) == ["non-rumor", "false", "true", "unverified"]
        assert sum(probabilities.values()) == pytest.approx(1)
        assert alert["confidence"] == probabilities[alert["verdict"]] == max(probabilities.values())
        assert alert["rumor_probability"] == pytest.approx(1 - probabilities["non-rumor"])
        assert alert["risk"] == pytest.approx(probabilities["false"] + probabilities["unverified"])
        assert (alert["checkpoint"] is None) == (alert["trigger"] != "checkpoint")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "absent.jsonl"], "does not exist"),
        (["score", "-", "--checkpoints", "0.1,7"], "--checkpoints"),
        (["score", "-", "--column", "words=Tweet"], "'words' is no field"),
        (["score", "-"], "no usable post"),
        (["worker", "--quiet-after", "nan"], "not a finite number"),
        (["worker", "--model", "."], "is not a model"),
        (["publish", "-", "--broker", "kafka"], "HOST:PORT"),
        (["alerts", "--broker", f"{LOOPBACK}:{free_port()}"], "cannot reach Kafka"),
        (["train", "."], "not an unpacked corpus"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(arguments, cause):
    result = run(*arguments, stdin="id,text\n")
    assert result.returncode != 0
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_speed_holds_each_record_until_its_time(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds))
    lines = [json.dumps({"id": 1, "created_at": at}) for at in (100, 120, None, 110, 160)]
    (tmp_path / "a").write_text("\n".join(lines))
    sent = [clock[0] for batch in paced(read_sources([tmp_path / "a"]), 10) for _ in batch.lines]
    assert sent == [0, 2, 2, 2, 6]


def test_a_users_text_stays_text_in_the_table(capsys):
    hostile = "\x1b[2J[red]x\n"
    request = ScoreRequest(
        Look(hostile, 1, "final", None, 5, None, 0, 0), Cascade([source()]).view()
    )
    alert = decide(judge(request), False, None, 0)
    AlertPrinter(as_json=False, source_texts={hostile: hostile}).show([alert])
    header, row = capsys.readouterr().out.splitlines()
    assert (header.split()[:2], row.split()[:2]) == (["status", "risk"], ["watching", "10%"])
    assert "\x1b" not in row
    assert row.count("[red]") == 2
    assert msgspec.json.decode(msgspec.json.encode(alert))["emitted_at"].endswith("Z")


@pytest.mark.parametrize(
    ("words", "replies", "why"),
    [
        (2, 0.3, "its wording"),
        (0.3, 2, "its replies"),
        (1, 1, "its wording and replies"),
        (0.01, 0, "no one word or reply"),
    ],
)
def test_the_table_names_what_raised_a_flag(capsys, words, replies, why):
    request = ScoreRequest(Look("s", 1, "final", None, 5, None, 0, 0), Cascade([source()]).view())
    evidence = AlertEvidence([Span(0, 3, words)], [CitedReply("r", replies)], Spread(1, 1, 1))
    alert = decide(judge(request), False, None, 0)
    alert = msgspec.structs.replace(alert, flagged=True, evidence=evidence)
    AlertPrinter(as_json=False).show([alert])
    assert f"  {why}  " in capsys.readouterr().out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([*RUMORWATCH, "sample"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert result.stderr == b"Error: cannot write to standard output: No space left on device\n"


def test_a_broker_that_cannot_write_says_where(kafka_tools, tmp_path):
    (tmp_path / "server.properties").mkdir()
    result = run("broker", "--port", free_port(), "--data-dir", tmp_path)
    assert result.stderr.splitlines()[-1] == f"Error: cannot write to {tmp_path}: Is a directory"
