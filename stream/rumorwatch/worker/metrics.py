"""Every metric that a worker exports. Each label has a few fixed values."""

from collections.abc import Iterable
from itertools import product
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from rumornet.cascade.checkpoints import Trigger
from rumorwatch.formats.errors import RejectReason
from rumorwatch.formats.posts import Gap
from rumorwatch.pipeline.alert import Basis, Status
from rumorwatch.pipeline.relate.relater import Counts, Relater
from rumorwatch.pipeline.shard import Outputs
from rumorwatch.stories.fact_check import Label

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_TENTHS = tuple(tenth / 10 for tenth in range(1, 11))

DETECTION_LATENCY = Histogram(
    "rumorwatch_detection_latency_seconds",
    "From the triggering record's arrival in Kafka, or a timer falling due, to the alert",
    buckets=_SECONDS,
)
AGE_AT_FIRST_FLAG = Histogram(
    "rumorwatch_cascade_age_at_first_flag_seconds",
    "A cascade's age, in its posts' own time, when it was first flagged",
    buckets=(10, 30, 60, 120, 300, 600, 1800, 3600, 6 * 3600, 24 * 3600),
)
POSTS = Counter("rumorwatch_posts_total", "Distinct posts accepted")
AMENDMENTS = Counter("rumorwatch_amendments_total", "Distinct edits and deletes", ["kind"])
FACT_CHECKS = Counter("rumorwatch_fact_checks_total", "Usable records of the feedback topic")
REJECTS = Counter("rumorwatch_rejects_total", "Records sent to the rejects topic", ["reason"])
GAPS = Counter("rumorwatch_incomplete_posts_total", "Posts without a text or a time", ["lacks"])
IGNORED = Counter("rumorwatch_ignored_total", "Sound records that add no post", ["reason"])
VERDICTS = Counter("rumorwatch_verdicts_total", "Alerts delivered", ["verdict", "trigger"])
STATUSES = Counter("rumorwatch_statuses_total", "Alerts delivered", ["status", "basis"])
CONFIDENCE = Histogram("rumorwatch_confidence", "Of the model's verdicts", buckets=_TENTHS)
HELD_BACK = Counter(
    "rumorwatch_held_back_total", "Alerts that only the false-alarm budget kept from being flagged"
)
THRESHOLD = Gauge("rumorwatch_threshold", "The risk that a new flag last had to pass")
LAG = Gauge("rumorwatch_lag_records", "Records that this worker has yet to read", ["topic"])
LAG_POSTS = Gauge(
    "rumorwatch_lag_posts",
    "Input records, and about how many posts in the mail, that wait",
    ["topic"],
)
INTAKE_WAIT = Counter("rumorwatch_intake_wait_seconds_total", "Time that intake waited for shards")
REGISTRY_WAIT = Counter(
    "rumorwatch_registry_wait_seconds_total",
    "Time spent waiting for the schema registry",
    ["topic"],
)
CLOCK_DELAY = Gauge("rumorwatch_clock_delay_seconds", "How far arrival time trails the present")
LIVE_CASCADES = Gauge("rumorwatch_live_cascades", "Cascades and waiting groups of posts")
RELATED = Gauge("rumorwatch_related", "What the relater holds; 0 on other workers", ["kind"])
STORY_RECORDS = Counter("rumorwatch_story_records_total", "Records sent to the stories topic")
POSSIBLE_MATCHES = Counter("rumorwatch_possible_matches_total", "Alerts that have a possible match")
STATE_BYTES = Gauge("rumorwatch_state_bytes", "This worker's share of the state", ["place"])
RECOVERING = Gauge("rumorwatch_recovering_shards", "Shards whose state is still being read")
RECOVERY_SECONDS = Histogram(
    "rumorwatch_recovery_seconds",
    "From being given a shard to being ready for its mail",
    buckets=(1, 2.5, 5, 10, 30, 60, 300, 1800),
)
SKIPPED_LOOKS = Counter(
    "rumorwatch_skipped_looks_total",
    "Checkpoints that a later look overtook while scorers were behind",
)
BATCH_SIZE = Histogram(
    "rumorwatch_batch_size",
    "Records (decode), messages (grow) or cascades (score) handled at once",
    ["stage"],
    buckets=(1, 4, 16, 64, 256, 1024, 4096),
)
STAGE_SECONDS = Histogram(
    "rumorwatch_stage_seconds",
    "Time for one batch in a stage: decode, grow, deliver, journal, disk or score",
    ["stage"],
    buckets=(0.001, *_SECONDS),
)
BATCH_FILL = Histogram(
    "rumorwatch_batch_fill_ratio", "A scoring batch's share of the largest", buckets=_TENTHS
)
STALLED = Gauge(
    "rumorwatch_stalled_seconds", "The longest that any of the worker's loops has waited"
)
GPU_MEMORY = Gauge("rumorwatch_gpu_memory_bytes", "Reserved by this scorer; 0 on a CPU")
MODEL = Gauge("rumorwatch_model_info", "1 for a scorer's model", ["version", "device", "backend"])

# A series that appears with its first count hides that count from rate().
for reason in get_args(RejectReason):
    REJECTS.labels(reason)
for status, basis in product(get_args(Status), get_args(Basis)):
    STATUSES.labels(status, basis)
for verdict, trigger in product((*get_args(Label), "abstain"), get_args(Trigger)):
    VERDICTS.labels(verdict, trigger)
for gap in get_args(Gap):
    GAPS.labels(gap)


def show_relater(relater: Relater | None) -> None:
    counts = relater.counts() if relater else Counts()
    for kind, count in counts._asdict().items():
        RELATED.labels(kind).set(count)


def count_outputs(outputs: Iterable[Outputs], delivered_ms: int) -> None:
    for output in outputs:
        POSTS.inc(output.accepted)
        STORY_RECORDS.inc(len(output.stories))
        HELD_BACK.inc(output.held_back)
        for reason, count in output.ignored.items():
            IGNORED.labels(reason).inc(count)
        for kind, count in output.amended.items():
            AMENDMENTS.labels(kind).inc(count)
        for alert in output.alerts:
            STATUSES.labels(alert.status, alert.basis).inc()
            if alert.confidence is not None and alert.basis == "model":
                CONFIDENCE.observe(alert.confidence)
                if alert.status in ("watching", "raised"):
                    THRESHOLD.set(alert.threshold)
            POSSIBLE_MATCHES.inc(alert.possible_match is not None)
            VERDICTS.labels(alert.verdict, alert.trigger).inc()
            delivery_s = delivered_ms / 1000 - alert.emitted_at.timestamp()
            DETECTION_LATENCY.observe(alert.latency_ms / 1000 + delivery_s)
        for alert in output.first_flags:
            AGE_AT_FIRST_FLAG.observe(alert.cascade_age_s)
