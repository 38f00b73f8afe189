"""The Faust application, from start to stop."""

import asyncio
import gc
import logging
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import faust

from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.manifest import read_manifest
from rumorwatch.health import serve_health
from rumorwatch.kafka.batch_reader import BatchReader
from rumorwatch.kafka.connection import HEARTBEAT_S, SESSION_TIMEOUT_S
from rumorwatch.kafka.intake import Intake
from rumorwatch.kafka.score_reader import ScoreReader
from rumorwatch.kafka.scorer_process import ScorerProcess
from rumorwatch.kafka.shard_host import ShardHost
from rumorwatch.kafka.topics import ensure_worker_topics
from rumorwatch.settings import Rules, Topics

_DRAIN_S = 7.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerSettings:
    broker: str
    role: Literal["all", "graph", "score"]
    model: Path
    device: str
    metrics_host: str
    metrics_port: int
    topics: Topics
    rules: Rules
    alarm: AlarmSettings


class _App(faust.App):
    async def on_first_start(self) -> None:
        """Faust would make data folders here. All state is in Kafka."""


class Worker:
    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._manifest = read_manifest(settings.model)
        self._app: faust.App | None = None
        self._readers: list[BatchReader] = []
        self._started = False

    def run(self) -> None:
        """Returns after SIGINT or SIGTERM; raises if the application fails."""
        settings = self._settings
        gc.set_threshold(100_000, 50, 100)  # state is millions of objects, none in a cycle
        with serve_health(settings.metrics_host, settings.metrics_port, self._fault, self._unready):
            shards = ensure_worker_topics(settings.broker, settings.topics)
            scorer = ScorerProcess(settings.model, settings.device, settings.alarm)
            try:
                # Not asyncio.run, which would wait for tasks that Faust leaves behind.
                asyncio.new_event_loop().run_until_complete(self._serve(shards, scorer))
            finally:
                scorer.kill()

    async def _serve(self, shards: int, scorer: ScorerProcess) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        app = self._app = self._make_app()
        working = asyncio.create_task(self._work(app, shards, scorer))
        stopping = asyncio.create_task(stop.wait())
        await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
        self._started = False
        stopping.cancel()
        # Running out of time only leaves offsets uncommitted.
        await asyncio.wait([asyncio.create_task(self._drain(app))], timeout=_DRAIN_S)
        if not stop.is_set():
            working.result()

    async def _work(self, app: faust.App, shards: int, scorer: ScorerProcess) -> None:
        """Never returns. Faust reports a crash only by a flag, even one while it starts."""
        starting = asyncio.create_task(self._start(app, shards, scorer))
        while app.crash_reason is None:
            await asyncio.sleep(0.1)
            if starting.done():
                starting.result()
        raise app.crash_reason

    async def _start(self, app: faust.App, shards: int, scorer: ScorerProcess) -> None:
        settings = self._settings
        broker, topics = settings.broker, settings.topics
        if settings.role != "score":
            host = ShardHost(app, topics, shards, settings.rules, self._manifest.forecast)
            await app.add_runtime_dependency(host)
            self._readers.append(Intake(app, broker, topics, shards))
        if settings.role == "graph":
            await app.start()
        else:
            self._readers.append(ScoreReader(app, broker, topics, shards, scorer))
            device, _ = await asyncio.gather(scorer.warm_up(), app.start())
            log.info("Model %s is on %s", self._manifest.version, device)
        await asyncio.gather(*map(app.add_runtime_dependency, self._readers))
        self._started = True
        log.info("Ready as role %s", settings.role)

    async def _drain(self, app: faust.App) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers))
        await app.stop()

    def _make_app(self) -> faust.App:
        settings = self._settings
        app = _App(
            settings.topics.app_id,
            broker=[f"kafka://{server}" for server in settings.broker.split(",")],
            store="memory://",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            broker_session_timeout=SESSION_TIMEOUT_S,
            broker_heartbeat_interval=HEARTBEAT_S,
            broker_commit_interval=1.0,
            producer_max_batch_size=256 * 1024,
            producer_request_timeout=120,
            stream_buffer_maxsize=256,
        )
        app.producer_only = settings.role == "score"
        app.finalize()
        return app

    def _fault(self) -> str | None:
        crash = self._app and self._app.crash_reason
        return f"failed: {type(crash).__name__}" if crash else None

    def _unready(self) -> str | None:
        if not self._started or self._app is None:
            return "starting or stopping"
        return "rebalancing" if self._app.rebalancing else self._fault()
