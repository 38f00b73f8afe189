"""The Faust application, from start to stop."""

import asyncio
import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import faust
import faust.auth
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from kafka import KafkaAdminClient
from kafka.errors import CoordinatorNotAvailableError

from rumornet.bundle.manifest import read_manifest
from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.kafka.connection import kafka_client, security
from rumorwatch.kafka.group_rules import require_same_rules
from rumorwatch.kafka.offsets import check_places
from rumorwatch.kafka.registry import RegistryClient
from rumorwatch.kafka.topics import author_key, configure_internal_topics, ensure_worker_topics
from rumorwatch.scoring.process import ScorerProcess
from rumorwatch.settings import Broker, Memory, Registry, Rules, Scoring, Topics
from rumorwatch.storage.disk import Disk
from rumorwatch.worker import metrics
from rumorwatch.worker.assignor import DiskAssignor
from rumorwatch.worker.batch_reader import BatchReader
from rumorwatch.worker.eraser import Eraser
from rumorwatch.worker.feedback_reader import FeedbackReader
from rumorwatch.worker.health import Pulses, serve_health
from rumorwatch.worker.input_reader import InputReader
from rumorwatch.worker.intake import Intake
from rumorwatch.worker.part import FAUST_LOG, Context
from rumorwatch.worker.score_reader import ScoreReader
from rumorwatch.worker.shard_host import ShardHost
from rumorwatch.worker.status import log_status_forever
from rumorwatch.worker.tokens import AsyncTokens

_DRAIN_S = 6.0
_EXIT_S = 8.0
_PROBE_EVERY_S = 1.0
_UNREADY_AFTER_S = 5.0
_REACHING = "reaching Kafka"
_LOADING = "loading the model"
_JOINING = "joining the consumer group"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerSettings:
    broker: Broker
    registry: Registry
    role: Literal["all", "graph", "score"]
    metrics_host: str
    metrics_port: int
    stall_after: float
    topics: Topics
    rules: Rules
    scoring: Scoring
    memory: Memory
    state_dir: Path


class _App(faust.App):
    logger = FAUST_LOG

    async def on_first_start(self) -> None:
        """Faust would make data folders here, for tables that we do not have."""


class Worker:
    def __init__(self, settings: WorkerSettings, scorer: ScorerProcess) -> None:
        self._settings, self._scorer = settings, scorer
        self._manifest = read_manifest(settings.scoring.model)
        if settings.registry.url and settings.role != "score":
            RegistryClient(settings.registry)  # a bad setting fails before the model is loaded
        self._app: faust.App | None = None
        self._readers: list[BatchReader] = []
        self._host: ShardHost | None = None
        self._pulses = Pulses()
        self._started = False
        self._author_key = b""
        self._closing = ExitStack()

    def run(self) -> None:
        """Returns after SIGINT or SIGTERM; raises if the application fails."""
        settings = self._settings
        gc.set_threshold(100_000, 50, 100)  # state is very many objects, none in a cycle
        metrics.STALLED.set_function(lambda: self._pulses.silence()[0])
        with (
            serve_health(settings.metrics_host, settings.metrics_port, self._fault, self._unready),
            self._closing,
        ):
            partitions = self._set_up_kafka()
            try:
                # Not asyncio.run, which would wait for tasks that Faust leaves behind.
                asyncio.new_event_loop().run_until_complete(self._serve(partitions))
            except KafkaError as error:
                raise BrokerError(
                    f"Kafka failed; what was not finished will be redone: {error}"
                ) from error

    def _set_up_kafka(self) -> dict[str, int]:
        """Waits for the broker. Returns each topic's count of partitions."""
        settings = self._settings
        self._pulses.beat(_REACHING)
        while True:
            try:
                with kafka_client(KafkaAdminClient, settings.broker) as admin:
                    partitions = ensure_worker_topics(admin, settings.topics)
                    if settings.role != "score":
                        require_same_rules(admin, settings.broker, settings.topics, settings.rules)
                        configure_internal_topics(admin, settings.topics)
                        self._author_key = author_key(admin, settings.topics)
                    check_places(admin, settings.topics, settings.role)
            except BrokerUnreachableError as error:
                # A new cluster makes its topic of offsets when it is first asked for a group.
                if not isinstance(error.__cause__, CoordinatorNotAvailableError):
                    log.warning("Waiting: %s", error)
                time.sleep(_PROBE_EVERY_S)
            else:
                self._pulses.rest(_REACHING)
                return partitions

    async def _serve(self, partitions: Mapping[str, int]) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        app = self._app = self._make_app()
        working = asyncio.create_task(self._work(app, partitions))
        stopping = asyncio.create_task(stop.wait())
        await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
        self._started = False
        _exit_at_the_latest(None if stop.is_set() else working.exception())
        stopping.cancel()
        working.cancel()
        # Running out of time only leaves offsets uncommitted.
        await asyncio.wait([asyncio.create_task(self._drain(app))], timeout=_DRAIN_S)
        if not stop.is_set():
            working.result()

    async def _work(self, app: faust.App, partitions: Mapping[str, int]) -> None:
        """Never returns. Faust reports a crash only by a flag, even one while it starts."""
        running = asyncio.create_task(self._start(app, partitions))
        while app.crash_reason is None:
            await asyncio.sleep(0.1)
            if running.done():
                running.result()
        raise app.crash_reason

    async def _start(self, app: faust.App, partitions: Mapping[str, int]) -> None:
        settings = self._settings
        broker, topics, rules = settings.broker, settings.topics, settings.rules
        context = Context(
            app, broker, topics, partitions[topics.mail], self._pulses, settings.registry
        )
        # A damaged model is refused before this worker takes any partition from another.
        if settings.role != "graph":
            device = await self._scorer.warm_up(lambda: self._pulses.beat(_LOADING))
            self._pulses.rest(_LOADING)
            self._readers.append(ScoreReader(context, self._scorer, device))
        services: list[faust.Service] = []
        if settings.role != "score":
            # Faust's own check for stalls only logs, and can crash on a partition that is seeking.
            app.consumer.verify_event_path = lambda *_: None  # type: ignore[attr-defined]
            # A full buffer holds the fetcher back anyway. Faust would also pause the partition, and
            # take up to a second to see that there is room again.
            app.consumer.on_buffer_full = lambda tp: None  # type: ignore[method-assign]
            memory, folder = settings.memory, settings.state_dir / topics.app_id
            disk = self._closing.enter_context(closing(Disk(folder, memory.disk_cache)))
            host = self._host = ShardHost(context, rules, self._manifest.forecast, memory, disk)
            self._closing.callback(host.stop_recovering)
            await app.add_runtime_dependency(host)
            self._readers.append(Intake(context, rules, self._author_key, host.is_behind))
            self._readers.append(FeedbackReader(context, rules.include_text))
            services.append(Eraser(context, partitions, host, disk))
        self._pulses.beat(_JOINING)
        await app.start()
        await asyncio.gather(*map(app.add_runtime_dependency, [*self._readers, *services]))
        self._pulses.rest(_JOINING)
        if settings.role != "score":  # again, in case another worker has started at the same time
            await asyncio.to_thread(self._check_rules)
        self._started = True
        log.info("Ready as role %s", settings.role)
        await asyncio.gather(self._probe_broker(self._readers[0]), log_status_forever())

    def _check_rules(self) -> None:
        settings = self._settings
        with (
            suppress(BrokerUnreachableError),
            kafka_client(KafkaAdminClient, settings.broker) as admin,
        ):
            require_same_rules(admin, settings.broker, settings.topics, settings.rules)

    async def _probe_broker(self, reader: BatchReader) -> None:
        """Never returns. To a consumer, a broker that is gone looks like an idle topic."""
        self._pulses.beat(_REACHING)
        while True:
            await asyncio.sleep(_PROBE_EVERY_S)
            with suppress(KafkaError):
                await reader.consumer.end_offsets([TopicPartition(reader.topic, 0)])
                self._pulses.beat(_REACHING)

    async def _drain(self, app: faust.App) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers))
        if self._host:
            await self._host.shards.save()
        await app.stop()

    def _make_app(self) -> faust.App:
        settings = self._settings
        app = _App(
            settings.topics.app_id,
            broker=[f"kafka://{server}" for server in settings.broker.servers.split(",")],
            broker_credentials=_credentials(settings.broker),
            store="memory://",
            web_enabled=False,
            PartitionAssignor=DiskAssignor,
            table_standby_replicas=1,  # there is no table, but with 0 Faust ignores our assignor
            topic_allow_declare=False,
            topic_disable_leader=True,
            broker_session_timeout=settings.broker.session_timeout,
            broker_heartbeat_interval=settings.broker.heartbeat,
            broker_commit_interval=1.0,
            producer_max_batch_size=256 * 1024,
            producer_request_timeout=120,
            stream_buffer_maxsize=32,
            stream_recovery_delay=0,
            stream_wait_empty=False,  # it can wait for ever, for a record that it dropped itself
        )
        app.producer_only = settings.role == "score"
        app.finalize()
        return app

    def _fault(self) -> str | None:
        if crash := self._app and self._app.crash_reason:
            return f"failed: {type(crash).__name__}"
        seconds, activity = self._pulses.silence()
        return f"stalled: {activity}" if seconds > self._settings.stall_after else None

    def _unready(self) -> str | None:
        if self._pulses.silence(_REACHING)[0] > _UNREADY_AFTER_S:
            return "cannot reach Kafka"
        if not self._started or self._app is None:
            return "starting or stopping"
        if self._host and self._host.is_recovering:
            return "reading state"
        if any(isinstance(each, InputReader) and each.json.is_waiting for each in self._readers):
            return "waiting for the schema registry"
        return "rebalancing" if self._app.rebalancing else self._fault()


def _exit_at_the_latest(failure: BaseException | None) -> None:
    """Faust's consumer thread can hang as it stops, and both the loop and Python wait for it."""

    def exit_now() -> None:
        log.warning("Stopping takes too long; what was not finished will be redone")
        if failure:
            log.error("Stopped because of %s: %s", type(failure).__name__, failure)
        os._exit(1 if failure else 0)

    timer = threading.Timer(_EXIT_S, exit_now)
    timer.daemon = True
    timer.start()


def _credentials(broker: Broker) -> faust.auth.Credentials | None:
    options = security(broker, AsyncTokens)
    context = options.get("ssl_context")
    if "sasl_mechanism" not in options:
        return faust.SSLCredentials(context) if context else None
    if tokens := options.get("sasl_oauth_token_provider"):
        return faust.auth.OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    return faust.SASLCredentials(
        username=options["sasl_plain_username"],
        password=options["sasl_plain_password"],
        mechanism=options["sasl_mechanism"],
        ssl_context=context,
    )
