"""The whole system on one machine: a broker, a worker, a replay and its alerts."""

import logging
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from rumornet.bundle.manifest import read_manifest
from rumornet.corpora import is_corpus
from rumorwatch.errors import BrokerError
from rumorwatch.formats import feedback, native
from rumorwatch.kafka.clients import follow, publisher
from rumorwatch.local.broker import running_broker
from rumorwatch.local.display import AlertPrinter, read_alerts
from rumorwatch.local.file_run import FileRun
from rumorwatch.local.jars import KAFKA_VERSION, missing_tool
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.local.processes import RUMORWATCH, child_process, last_line
from rumorwatch.local.sample import FACT_CHECK, made_up_cascades
from rumorwatch.local.worker_process import worker_process
from rumorwatch.pipeline.alert import Alert
from rumorwatch.settings import Broker, Rules, Scoring, Topics
from rumorwatch.sources.batch import Batch
from rumorwatch.sources.columns import Columns
from rumorwatch.sources.inputs import paced, read_sources, replay_cascades
from rumorwatch.sources.tally import Tally

if TYPE_CHECKING:
    from rumorwatch.scoring.judge import Judge

Check = dict[str, str]

_QUIET_AFTER_S = 5
_SAMPLE_SPEED = 100.0

log = logging.getLogger(__name__)


def run_demo(
    source: Path | None, speed: float | None, model: Path, columns: Columns | None = None
) -> None:
    """Returns when every cascade has had its last final alert."""
    read_manifest(model)  # a wrong folder fails before Kafka starts
    if source is None:
        log.info("These cascades are made up, and so is the fact-check that comes midway")
        speed = speed or _SAMPLE_SPEED
    sample = replay_cascades(made_up_cascades(), "sample")
    batches = list(read_sources([source], columns=columns) if source else sample)
    cascades = FileRun.cascades(batches)
    texts = {key: cascade.source.text for key, cascade in cascades.items() if cascade.source}
    printer = AlertPrinter(as_json=False, source_texts=texts)
    checks = [] if source else [FACT_CHECK]
    if tool := missing_tool():
        log.info("%s is not installed, so the pipeline runs in this process, without Kafka", tool)
        from rumorwatch.scoring.judge import Judge

        judge = Judge.load(Scoring(model))
        alerts = _in_process(paced(batches, speed), judge, checks)
    else:
        sizes = {key: c.size for key, c in cascades.items() if c.size >= Rules.min_posts}
        corpus = source if source and is_corpus(source) else None
        alerts = _through_kafka(corpus or batches, speed, model, sizes, checks)
    with closing(alerts):
        for batch in alerts:
            printer.show(batch)


def _due(checks: list[Check], alerts: Sequence[Alert]) -> list[bytes]:
    """Takes out the checks whose cascade has just been scored, and so is still growing."""
    scored = {alert.cascade_id for alert in alerts}
    due = [check for check in checks if check["cascade_id"] in scored]
    for check in due:
        checks.remove(check)
        log.info("A fact-checker finds %s %s", check["cascade_id"], check["label"])
    return [msgspec.json.encode(check) for check in due]


def _in_process(
    batches: Iterable[Batch], judge: Judge, checks: list[Check]
) -> Generator[list[Alert]]:
    run = FileRun(Rules(), judge.scorer.manifest.forecast)
    for alerts in run.alerts(batches, judge):
        yield alerts
        due = map(feedback.parse, _due(checks, alerts))
        run.pipeline.check([feedback.to_check(check, (0, 0, 0)) for check in due])


def _through_kafka(
    events: Path | Sequence[Batch],
    speed: float | None,
    model: Path,
    awaited: dict[str, int],
    checks: list[Check],
) -> Generator[list[Alert]]:
    """`awaited` is the size at which each cascade's last final alert will come."""
    topics, port = Topics(), free_port()
    broker = f"{LOOPBACK}:{port}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rumorwatch-")))
        log.info("Starting Apache Kafka %s on %s", KAFKA_VERSION, broker)
        # The data is temporary, so each child is killed and not waited for.
        stack.callback(stack.enter_context(running_broker(port, folder)).kill)
        log.info("Starting a worker; the first start downloads the encoders (530 MB)")
        options = ["--model", str(model), "--role", "all", "--quiet-after", str(_QUIET_AFTER_S)]
        options += ["--min-posts", str(Rules.min_posts), "--alerts-topic", topics.alerts]
        worker = stack.enter_context(worker_process(broker, folder, *options))
        stack.callback(worker.process.kill)
        worker.wait_until_ready()
        log.info("Replaying. Metrics: http://%s:%d/metrics. Ctrl-C stops.", LOOPBACK, worker.port)
        feed = stack.enter_context(follow(Broker(broker), topics, topics.alerts, from_start=True))
        command = [*RUMORWATCH, "publish", str(_as_source(events, folder)), "--broker", broker]
        command += ["--speed", str(speed)] if speed else []
        output = stack.enter_context((folder / "publish.log").open("wb"))
        replay = stack.enter_context(child_process(command, output))
        while awaited or replay.poll() is None:
            alerts = read_alerts(next(feed))
            yield alerts
            if due := _due(checks, alerts):
                with publisher(Broker(broker), topics, topics.feedback) as sender:
                    sender.send(due)
            for alert in alerts:
                if alert.trigger == "final" and awaited.get(alert.cascade_id) == alert.posts:
                    del awaited[alert.cascade_id]
            worker.check_running()
            if replay.poll():
                raise BrokerError(f"the replay stopped: {last_line(Path(output.name))}")
        log.info("Every cascade has had its final verdict")


def _as_source(events: Path | Sequence[Batch], folder: Path) -> Path:
    if isinstance(events, Path):
        return events
    path = folder / "events.jsonl"
    posts = (post for batch in events for post in Tally(quiet=True).posts(batch))
    path.write_bytes(b"\n".join(map(native.encode, posts)))
    return path
