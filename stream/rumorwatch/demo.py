"""The whole system on one machine: a broker, a worker, a replay and its alerts."""

import logging
import tempfile
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.manifest import read_manifest
from rumorwatch.display import AlertPrinter, read_alerts
from rumorwatch.file_run import FileRun
from rumorwatch.kafka.broker import running_broker
from rumorwatch.kafka.clients import follow, publish
from rumorwatch.kafka.jars import KAFKA_VERSION, missing_tool
from rumorwatch.kafka.worker_process import worker_process
from rumorwatch.pipeline.alert import Alert
from rumorwatch.processes import LOOPBACK, free_port
from rumorwatch.settings import Rules, Topics
from rumorwatch.sources import Batch, paced

_QUIET_AFTER_S = 5

log = logging.getLogger(__name__)


def run_demo(batches: Sequence[Batch], speed: float | None, model: Path) -> None:
    """Returns when every cascade has had its last final alert."""
    forecast = read_manifest(model).forecast
    cascades = FileRun.cascades(batches)
    texts = {key: cascade.source.text for key, cascade in cascades.items() if cascade.source}
    printer = AlertPrinter(as_json=False, source_texts=texts)
    if tool := missing_tool():
        log.info("%s is not installed, so the pipeline runs in this process, without Kafka", tool)
        from rumornet.inference.scorer import Scorer

        scorer = Scorer.load(model, "auto", AlarmSettings())
        alerts = FileRun(Rules(), forecast).alerts(paced(batches, speed), scorer.score)
    else:
        sizes = {key: len(c) for key, c in cascades.items() if len(c) >= Rules.min_posts}
        alerts = _through_kafka(paced(batches, speed), model, sizes)
    try:
        for batch in alerts:
            printer.show(batch)
    finally:
        alerts.close()  # stops the broker and the worker, whatever interrupted the loop


def _through_kafka(
    batches: Iterator[Batch], model: Path, awaited: dict[str, int]
) -> Generator[list[Alert], None, None]:
    topics, port = Topics(), free_port()
    broker = f"{LOOPBACK}:{port}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rumorwatch-")))
        log.info("Starting Apache Kafka %s on %s", KAFKA_VERSION, broker)
        stack.enter_context(running_broker(port, folder))
        log.info("Starting a worker; the first start downloads BERT (440 MB)")
        options = ("--model", str(model), "--quiet-after", str(_QUIET_AFTER_S))
        worker = stack.enter_context(worker_process(broker, folder, *options))
        worker.wait_until_ready()
        log.info("Replaying. Metrics: http://%s:%d/metrics. Ctrl-C stops.", LOOPBACK, worker.port)
        published = _publish_in_background(broker, topics, batches)
        for values in stack.enter_context(follow(broker, topics, topics.alerts, from_start=True)):
            alerts = read_alerts(values)
            yield alerts
            for alert in alerts:
                if alert.trigger == "final" and awaited.get(alert.cascade_id) == alert.posts:
                    del awaited[alert.cascade_id]
            worker.check_running()
            if published.done() and published.result() and not awaited:
                log.info("Every cascade has had its final verdict. Stopping.")
                return


def _publish_in_background(broker: str, topics: Topics, batches: Iterator[Batch]) -> Future[int]:
    """A daemon thread, since a paced replay may be asleep for long when Ctrl-C comes."""
    published: Future[int] = Future()

    def work() -> None:
        try:
            published.set_result(publish(broker, topics, batches).sent)
        except Exception as error:
            published.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return published
