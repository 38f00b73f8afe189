"""What an operator can set, with the defaults."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.cascade.checkpoints import DEFAULT_CHECKPOINTS, DEFAULT_MIN_POSTS
from rumornet.encoders.spec import Precision
from rumornet.inference.alarm import AlarmSettings

_HOUR = 3600.0


@dataclass(frozen=True)
class Rules:
    """When cascades are scored and forgotten. Durations are seconds of arrival time."""

    min_posts: int = DEFAULT_MIN_POSTS
    checkpoints: tuple[float, ...] = DEFAULT_CHECKPOINTS
    deadline: float = 5 * 60.0
    quiet_after: float = 30 * 60.0
    retention: float = 7 * 24 * _HOUR
    small_retention: float = 6 * _HOUR
    include_text: bool = False


@dataclass(frozen=True)
class Memory:
    """What growing cascades may take, and how that is shared out in bytes.

    Half of what is spare is given to nobody: it covers fetches, saves and the allocator's waste.
    """

    megabytes: int = 1000

    @property
    def objects(self) -> int:
        return self._spare // 4

    @property
    def disk_cache(self) -> int:
        return self._spare // 4

    @property
    def unsaved_mail(self) -> int:
        return self._spare // 64

    @property
    def _spare(self) -> int:
        return (self.megabytes - 250) * 10**6  # the program itself takes the rest


DEFAULT_MEMORY = Memory()


@dataclass(frozen=True)
class Scoring:
    model: Path = DEFAULT_MODEL
    device: str = "auto"
    precision: Precision = "auto"
    alarm: AlarmSettings = field(default_factory=AlarmSettings)
    screen: bool = True


@dataclass(frozen=True)
class CheckFiles:
    """A file of fact-checks, and what is needed to read others' formats."""

    checks: Path | None = None
    ratings: Path | None = None
    note_status: Path | None = None


@dataclass(frozen=True)
class Topics:
    raw: str = "tweets.raw"
    alerts: str = "rumor.alerts"
    rejected: str = "tweets.rejected"
    feedback: str = "rumor.feedback"
    app_id: str = "rumorwatch"
    """Starts the names of the internal topics and the consumer groups."""
    partitions: int = 4
    """For topics that do not exist yet."""
    erase_within: float = 24 * _HOUR
    """Seconds from a delete until its text is in no internal topic and no cache."""
    stories: str = "rumor.stories"

    @property
    def erase_period(self) -> float:
        """Erasing takes two waits of this long, and then the broker's own short delays."""
        return self.erase_within / 4

    @property
    def mail(self) -> str:
        return f"{self.app_id}-mail"

    @property
    def requests(self) -> str:
        return f"{self.app_id}-requests"

    @property
    def state(self) -> str:
        return f"{self.app_id}-state-changelog"

    def group(self, reader: Literal["intake", "feedback", "score"]) -> str:
        return f"{self.app_id}-{reader}"


@dataclass(frozen=True)
class Registry:
    """The schema registry that Avro records name their schemas in. Without a URL there is none."""

    url: str | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None


@dataclass(frozen=True)
class Broker:
    """Where Kafka is, and how to prove who we are."""

    servers: str = "127.0.0.1:9092"
    security_protocol: str | None = None
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_key_password_file: Path | None = None
    sasl_mechanism: str = "SCRAM-SHA-512"
    sasl_username: str | None = None
    sasl_password_file: Path | None = None
    sasl_token_file: Path | None = None
    session_timeout: float = 10.0
    """Seconds of silence after which a worker's partitions go to another."""

    @property
    def heartbeat(self) -> float:
        return self.session_timeout / 10

    @property
    def protocol(self) -> str:
        """A password crosses the network in the clear only if that was asked for by name."""
        if self.security_protocol:
            return self.security_protocol
        if self.sasl_username or self.sasl_token_file:
            return "SASL_SSL"
        return "SSL" if self.tls_ca_file or self.tls_cert_file else "PLAINTEXT"
