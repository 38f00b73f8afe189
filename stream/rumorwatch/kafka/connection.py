"""How every client reaches the broker."""

import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kafka.errors import (
    AuthorizationError,
    KafkaError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
    UnsupportedSaslMechanismError,
)

from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.settings import Broker

_CONNECT_TIMEOUT_MS = 10_000


def security(broker: Broker) -> dict[str, Any]:
    """Options under the names that kafka-python and aiokafka share. Never log them."""
    options: dict[str, Any] = {"security_protocol": broker.protocol}
    if broker.protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(broker)
    elif broker.tls_ca_file or broker.tls_cert_file:
        raise BrokerError(f"--security-protocol {broker.protocol} would ignore the TLS files")
    if broker.protocol.startswith("SASL"):
        password = _secret("RUMORWATCH_SASL_PASSWORD", broker.sasl_password_file)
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
        password = _secret("RUMORWATCH_TLS_KEY_PASSWORD", broker.tls_key_password_file)
        try:
            # A function, because without one OpenSSL would ask on the terminal.
            context.load_cert_chain(broker.tls_cert_file, broker.tls_key_file, lambda: password)
        except OSError as error:
            raise BrokerError(
                f"cannot load {broker.tls_cert_file} with its key and the key's password: {error}"
            ) from error
    return context


def _secret(variable: str, file: Path | None) -> str:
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
        failure = BrokerUnreachableError if error.retriable else BrokerError
        raise failure(f"Kafka at {broker.servers} failed: {error}") from error
    finally:
        client.close()


def _is_refusal(cause: BaseException) -> bool:
    denied = SaslAuthenticationFailedError | UnsupportedSaslMechanismError
    return isinstance(cause, denied) or "SSL" in str(cause)


def _cannot_connect(broker: Broker, cause: BaseException) -> BrokerError:
    if _is_refusal(cause):
        return BrokerError(f"cannot log in to Kafka at {broker.servers}: {cause}")
    if broker.sasl_username and "socket disconnected" in str(cause):
        # Its refusal can be lost in the hang-up. A restart looks the same, so this may be retried.
        return BrokerUnreachableError(
            f"cannot log in to Kafka at {broker.servers}, which hung up; check the user name, the "
            f"password, and that it speaks {broker.protocol}"
        )
    return BrokerUnreachableError(
        f"cannot reach Kafka at {broker.servers} with {broker.protocol}: {cause}"
    )
