"""How every client reaches the broker."""

import logging
import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kafka.errors import (
    AuthorizationError,
    BrokerNotAvailableError,
    IncompatibleBrokerVersion,
    InvalidReplicationFactorError,
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
    UnknownBrokerIdError,
    UnsupportedSaslMechanismError,
)
from kafka.net.sasl.oauth import AbstractTokenProvider

from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.settings import Broker

_CONNECT_TIMEOUT_MS = 10_000
# A cluster that is starting names nodes that it does not list yet, or has too few for its replicas.
_ABSENT_NODES = (UnknownBrokerIdError, BrokerNotAvailableError, InvalidReplicationFactorError)
_REFUSALS = (
    SaslAuthenticationFailedError,
    UnsupportedSaslMechanismError,
    ssl.SSLCertVerificationError,
)
# OpenSSL has one type for the rest, and a code for each.
_TLS_REFUSALS = frozenset(
    {
        *("SSLV3_ALERT_BAD_CERTIFICATE", "SSLV3_ALERT_CERTIFICATE_EXPIRED"),
        *("SSLV3_ALERT_CERTIFICATE_UNKNOWN", "SSLV3_ALERT_HANDSHAKE_FAILURE"),
        *("TLSV13_ALERT_CERTIFICATE_REQUIRED", "TLSV1_ALERT_UNKNOWN_CA"),
        *("TLSV1_ALERT_PROTOCOL_VERSION", "WRONG_VERSION_NUMBER"),
    }
)


def read_token(file: Path) -> str:
    """At each login, so that whatever renews the file renews the token."""
    return file.read_text("utf-8-sig").strip()


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, file: Path) -> None:
        self._file = file

    def token(self) -> str:
        return read_token(self._file)


def security(broker: Broker, tokens: Callable[[Path], object] = _Tokens) -> dict[str, Any]:
    """Options under the names that kafka-python and aiokafka share. Never log them."""
    options: dict[str, Any] = {"security_protocol": broker.protocol}
    if broker.protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(broker)
    elif broker.tls_ca_file or broker.tls_cert_file:
        raise BrokerError(f"--security-protocol {broker.protocol} would ignore the TLS files")
    if broker.sasl_token_file or broker.sasl_mechanism == "OAUTHBEARER":
        if not (broker.sasl_token_file and broker.protocol.startswith("SASL")):
            raise BrokerError("OAUTHBEARER needs --sasl-token-file, and a SASL protocol")
        options["sasl_mechanism"] = "OAUTHBEARER"
        options["sasl_oauth_token_provider"] = tokens(broker.sasl_token_file)
    elif broker.protocol.startswith("SASL"):
        password = read_secret("RUMORWATCH_SASL_PASSWORD", broker.sasl_password_file)
        if not broker.sasl_username or not password:
            raise BrokerError(
                "SASL needs --sasl-username, and a password in RUMORWATCH_SASL_PASSWORD or "
                "--sasl-password-file"
            )
        options["sasl_mechanism"] = broker.sasl_mechanism
        options["sasl_plain_username"] = broker.sasl_username
        options["sasl_plain_password"] = password
    return options


def _tls_context(broker: Broker) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=broker.tls_ca_file)
    except OSError as error:
        raise BrokerError(f"{broker.tls_ca_file} is not a PEM certificate: {error}") from error
    if broker.tls_cert_file:
        password = read_secret("RUMORWATCH_TLS_KEY_PASSWORD", broker.tls_key_password_file)
        try:
            # A function, because without one OpenSSL would ask on the terminal.
            context.load_cert_chain(broker.tls_cert_file, broker.tls_key_file, lambda: password)
        except OSError as error:
            raise BrokerError(
                f"cannot load {broker.tls_cert_file} with its key and the key's password: {error}"
            ) from error
    return context


def read_secret(variable: str, file: Path | None) -> str:
    return file.read_text("utf-8-sig").rstrip("\r\n") if file else os.environ.get(variable, "")


class _LastFailure(logging.Handler):
    """kafka-python only logs why it could not connect, and then raises a bare timeout."""

    failure: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if self.failure and _is_refusal(self.failure):  # the broker then hangs up, which says less
            return
        for argument in record.args if isinstance(record.args, tuple) else ():
            if isinstance(argument, Exception) and not isinstance(argument, KafkaTimeoutError):
                self.failure = argument


_last = _LastFailure()
_library_log = logging.getLogger("kafka")
_library_log.addHandler(_last)
_library_log.propagate = False  # it logs each retry as an error


@contextmanager
def kafka_client(kind: type, broker: Broker, **options: Any) -> Iterator[Any]:
    """A kafka-python client, closed afterwards. Its failures become one line."""
    options |= security(broker) | {"bootstrap_timeout_ms": _CONNECT_TIMEOUT_MS}
    _last.failure = None
    try:
        client = kind(bootstrap_servers=broker.servers.split(","), **options)
    except KafkaError as error:
        raise _cannot_connect(broker, _last.failure or error) from error
    try:
        yield client
    except AuthorizationError as error:
        raise BrokerError(f"Kafka refused us a right; grant it with an ACL: {error}") from error
    except KafkaError as error:
        failure = BrokerUnreachableError if is_passing(type(error)) else BrokerError
        raise failure(f"Kafka at {broker.servers} failed: {error}") from error
    finally:
        client.close()


def is_passing(error: type[KafkaError]) -> bool:
    return bool(error.retriable) or issubclass(error, _ABSENT_NODES)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """kafka-python wraps what TLS raises, as the context or as the argument."""
    while error:
        yield error
        wrapped = next((part for part in error.args if isinstance(part, BaseException)), None)
        error = wrapped or error.__cause__ or error.__context__


def _is_refusal(failure: BaseException) -> bool:
    """Whether trying again is useless. A connection that breaks, even within TLS, may mend."""
    return any(
        isinstance(cause, _REFUSALS)
        or (isinstance(cause, ssl.SSLError) and getattr(cause, "reason", None) in _TLS_REFUSALS)
        for cause in _causes(failure)
    )


def _cannot_connect(broker: Broker, cause: BaseException) -> BrokerError:
    if _is_refusal(cause):
        return BrokerError(f"cannot log in to Kafka at {broker.servers}: {cause}")
    if isinstance(cause, IncompatibleBrokerVersion):
        # Retried, since the next attempt may start from another of the addresses.
        return BrokerUnreachableError(
            f"cannot reach Kafka at {broker.servers}; check that no address is a controller's: "
            f"{cause}"
        )
    hung_up = [type(each) for each in _causes(cause)] == [KafkaConnectionError]
    if hung_up and broker.protocol.startswith("SASL"):
        # Its refusal can be lost in the hang-up. A restart looks the same, so this may be retried.
        return BrokerUnreachableError(
            f"cannot log in to Kafka at {broker.servers} ({cause}); check the credentials, and "
            f"that it speaks {broker.protocol}"
        )
    return BrokerUnreachableError(
        f"cannot reach Kafka at {broker.servers} with {broker.protocol}: {cause}"
    )
