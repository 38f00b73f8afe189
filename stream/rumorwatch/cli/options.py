"""Options that several commands share."""

import functools
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from rumornet.bundle.manifest import DEFAULT_MODEL
from rumornet.inference.alarm import AlarmSettings
from rumorwatch.settings import Broker, CheckFiles, Memory, Registry, Rules, Scoring, Topics

if TYPE_CHECKING:
    from rumorwatch.sources.columns import Columns

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


class _Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number", param, ctx)
        return number


POSITIVE = _Finite(0, min_open=True)
PORT = click.IntRange(1, 65535)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
SOURCE = click.Path(exists=True, allow_dash=True, path_type=Path)
_SHARE = _Finite(0, 1, min_open=True)
_PROPER_SHARE = _Finite(0, 1, min_open=True, max_open=True)


def option(flag: str, *names: str, **settings: Any) -> Decorator:
    variable = "RUMORWATCH_" + flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    settings.setdefault("show_default", True)
    return click.option(flag, *names, envvar=variable, **settings)


def gathered(kind: type, parameter: str, *options: Decorator) -> Decorator:
    """Options that reach the command as one dataclass."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> None:
            own = {f.name: values.pop(f.name) for f in fields(kind) if f.name in values}
            command(**values, **{parameter: kind(**own)})

        decorated: Command = gather
        for add in reversed(options):
            decorated = add(decorated)
        return decorated

    return decorate


def _shares(ctx: click.Context, param: click.Parameter, value: str) -> tuple[float, ...]:
    return tuple(_SHARE.convert(part, param, ctx) for part in value.split(","))


def _servers(ctx: click.Context, param: click.Parameter, value: str) -> str:
    servers = [server.strip() for server in value.split(",")]
    for server in servers:
        host, _, port = server.rpartition(":")
        if not host or "/" in host or not port.isdecimal():
            raise click.BadParameter(f"{server!r} is not HOST:PORT")
    return ",".join(servers)


def _registry_url(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """The messages do not repeat the value, which may hold a password."""
    if not value:
        return None
    if "@" in value:
        raise click.BadParameter(
            "it must not hold a login; use --schema-registry-username, and a password file"
        )
    with suppress(ValueError):
        url = urlsplit(value)
        plain = value.isascii() and not re.search(r"[\x00-\x20\x7f?#,]", value)
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            url.hostname.encode("idna")  # which refuses an empty or overlong label
            return value
    raise click.BadParameter("it must be one URL, such as https://HOST:PORT")


def _columns(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> Columns:
    from rumorwatch.sources.columns import Columns

    chosen = {}
    for pair in pairs:
        field, equals, name = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not FIELD=NAME, such as text=Message")
        chosen[field.strip().lower()] = name.strip()
    try:
        return Columns(chosen)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _seconds(flag: str, default: float, text: str) -> Decorator:
    return option(flag, type=POSITIVE, default=default, metavar="SECONDS", help=text)


broker = gathered(
    Broker,
    "broker",
    option(
        "--broker",
        "servers",
        default=Broker.servers,
        metavar="HOST:PORT",
        callback=_servers,
        help="Kafka's address, or several with commas between.",
    ),
    option(
        "--security-protocol",
        type=click.Choice(["PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"], case_sensitive=False),
        show_default="SASL_SSL with a username or token, SSL with a TLS file, else PLAINTEXT",
    ),
    option("--tls-ca-file", type=FILE, help="PEM. Trust this, not the system's authorities."),
    option("--tls-cert-file", type=FILE, help="PEM. Our certificate, for mutual TLS."),
    option("--tls-key-file", type=FILE, help="PEM. Its key, unless that file holds it too."),
    option("--tls-key-password-file", type=FILE, help="Or set RUMORWATCH_TLS_KEY_PASSWORD."),
    option(
        "--sasl-mechanism",
        type=click.Choice(
            ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"], case_sensitive=False
        ),
        default=Broker.sasl_mechanism,
    ),
    option("--sasl-username"),
    option("--sasl-password-file", type=FILE, help="Or set RUMORWATCH_SASL_PASSWORD."),
    option(
        "--sasl-token-file", type=FILE, help="Log in by OAUTHBEARER, with the token that it holds."
    ),
)
registry = gathered(
    Registry,
    "registry",
    option(
        "--schema-registry",
        "url",
        metavar="URL",
        callback=_registry_url,
        help="Read Avro records, whose schemas this registry has.",
    ),
    option("--schema-registry-username", "username"),
    option(
        "--schema-registry-password-file",
        "password_file",
        type=FILE,
        help="Or set RUMORWATCH_SCHEMA_REGISTRY_PASSWORD.",
    ),
    option(
        "--schema-registry-ca-file",
        "ca_file",
        type=FILE,
        help="PEM. Trust this, not the system's authorities.",
    ),
)
feedback = gathered(
    CheckFiles,
    "check_files",
    option(
        "--feedback",
        "checks",
        type=FILE,
        help="Fact-checks: ours, ClaimReview, Google's Fact Check API or Community Notes.",
    ),
    option("--ratings", type=FILE, help="A table of more ratings: `rating` and `label`."),
    option("--note-status", type=FILE, help="Community Notes' noteStatusHistory file."),
)
dry_run = option("--dry-run", is_flag=True, help="Show what the checks would hit, and send none.")
columns = option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_columns,
    help="The column or key that holds a native field. May be repeated.",
)
model = option(
    "--model",
    type=FOLDER,
    default=DEFAULT_MODEL,
    show_default="the bundled English model",
    help="A folder that `train` wrote.",
)
device = option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Where the model runs; auto takes CUDA when there is one.",
)
precision = option(
    "--precision",
    type=click.Choice(["auto", "bfloat16", "float32"]),
    default="auto",
    help="auto is the fast path; the others run the encoders with transformers alone.",
)
memory = option(
    "--memory",
    type=click.IntRange(400),
    default=Memory.megabytes,
    callback=lambda _, __, megabytes: Memory(megabytes),
    metavar="MB",
    help="The most that cascades take, beside the model. The rest of them go to disk.",
)
speed = option("--speed", type=POSITIVE, help="Replay at this many times the posts' own pace.")

_SCORING = (
    option(
        "--min-posts",
        type=click.IntRange(1),
        default=Rules.min_posts,
        help="Smaller cascades are not scored.",
    ),
    option(
        "--checkpoints",
        default=",".join(map(str, Rules.checkpoints)),
        callback=_shares,
        help="Shares of the forecast size at which a cascade is scored.",
    ),
    option("--include-text", is_flag=True, help="Put posts' text in alerts and rejects."),
)
rumor_share = option(
    "--rumor-share",
    type=_PROPER_SHARE,
    help="Re-weight probabilities to this share of rumors among scored cascades.",
)
_alarm = gathered(
    AlarmSettings,
    "alarm",
    option(
        "--false-alarm-budget",
        type=_PROPER_SHARE,
        default=AlarmSettings.false_alarm_budget,
        help="The share of non-rumors that may ever be flagged. The threshold follows it.",
    ),
    rumor_share,
    option(
        "--threshold",
        type=_PROPER_SHARE,
        help="Flag when the risk passes this, whatever the budget.",
    ),
)
scoring = gathered(
    Scoring,
    "scoring",
    model,
    device,
    precision,
    option("--screen/--no-screen", default=True, help="Judge plain chatter without BERT."),
    _alarm,
)
_TIMERS = (
    _seconds("--deadline", Rules.deadline, "Score a cascade that has had no verdict by this age."),
    _seconds("--quiet-after", Rules.quiet_after, "Send the final alert after this silence."),
    _seconds("--retention", Rules.retention, "Forget a cascade this long after its last post."),
    _seconds("--small-retention", Rules.small_retention, "The same, below --min-posts."),
)
scoring_rules = gathered(Rules, "rules", *_SCORING)
all_rules = gathered(Rules, "rules", *_SCORING, *_TIMERS)

_RAW = option("--raw-topic", "raw", default=Topics.raw, help="Where events come in.")
_ALERTS = option("--alerts-topic", "alerts", default=Topics.alerts, help="Where alerts go.")
_STORIES = option("--stories-topic", "stories", default=Topics.stories, help="Where stories go.")
_PARTITIONS = option(
    "--partitions",
    type=click.IntRange(1),
    default=Topics.partitions,
    help="For topics that do not exist yet.",
)
_FEEDBACK = option(
    "--feedback-topic", "feedback", default=Topics.feedback, help="Where fact-checks come in."
)
_APP_ID = option("--app-id", default=Topics.app_id, help="Names internal topics and groups.")
input_topics = gathered(Topics, "topics", _RAW, _FEEDBACK, _PARTITIONS)
review_topics = gathered(Topics, "topics", _FEEDBACK, _ALERTS, _STORIES, _APP_ID, _PARTITIONS)
publish_topics = gathered(
    Topics, "topics", _RAW, _FEEDBACK, _ALERTS, _STORIES, _APP_ID, _PARTITIONS
)
output_topics = gathered(Topics, "topics", _ALERTS, _APP_ID)
alerts_topic = gathered(Topics, "topics", _ALERTS, _PARTITIONS)
all_topics = gathered(
    Topics,
    "topics",
    _RAW,
    _ALERTS,
    option("--rejected-topic", "rejected", default=Topics.rejected, help="Where rejects go."),
    _STORIES,
    _FEEDBACK,
    _APP_ID,
    _PARTITIONS,
    _seconds("--erase-within", Topics.erase_within, "A deleted post's text is gone by then."),
)
