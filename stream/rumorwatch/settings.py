"""What an operator can set, with the defaults."""

from dataclasses import dataclass

from rumornet.cascade.checkpoints import DEFAULT_CHECKPOINTS, DEFAULT_MIN_POSTS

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


@dataclass(frozen=True)
class Topics:
    raw: str = "tweets.raw"
    alerts: str = "rumor.alerts"
    rejected: str = "tweets.rejected"
    app_id: str = "rumorwatch"
    """Starts the names of the internal topics and the consumer groups."""
    partitions: int = 4
    """For topics that do not exist yet."""

    @property
    def mail(self) -> str:
        return f"{self.app_id}-mail"

    @property
    def requests(self) -> str:
        return f"{self.app_id}-requests"

    @property
    def state(self) -> str:
        return f"{self.app_id}-state-changelog"  # Faust's name for the table "state"
