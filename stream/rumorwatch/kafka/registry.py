"""A client for the two look-ups that we need of a Confluent-compatible schema registry."""

import http.client
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import quote, urlsplit

import msgspec

from rumornet.errors import UserError
from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.connection import read_secret
from rumorwatch.settings import Registry

_PASSWORD = "RUMORWATCH_SCHEMA_REGISTRY_PASSWORD"
_TIMEOUT_S = 5
_MAX_SCHEMA_BYTES = 4_000_000
# No such subject, version or schema. Any other 404 comes from a wrong URL or a proxy.
_NOT_REGISTERED = (40401, 40402, 40403)


class RegistryError(UserError):
    """The registry gave no answer about a schema, so nothing is known against the record."""


class Reference(msgspec.Struct, frozen=True):
    subject: str
    version: int


class Registered(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    """None is Avro."""
    references: list[Reference] | None = None


class _Failure(msgspec.Struct):
    error_code: int


class RegistryClient:
    """Its calls block. It follows no redirect, so the password goes only where the URL says."""

    def __init__(self, settings: Registry) -> None:
        self._settings, self._url = settings, urlsplit(settings.url or "")
        self._tls: ssl.SSLContext | None = None
        if self._url.scheme == "https":
            try:
                self._tls = ssl.create_default_context(cafile=settings.ca_file)
            except OSError as error:
                raise UserError(f"{settings.ca_file} is not a PEM certificate: {error}") from error
        elif settings.ca_file:
            raise UserError("--schema-registry-ca-file needs an https:// URL")
        if bool(settings.username) != bool(read_secret(_PASSWORD, settings.password_file)):
            raise UserError(
                "a login to the schema registry needs --schema-registry-username, and a password "
                f"in {_PASSWORD} or --schema-registry-password-file"
            )

    def by_id(self, schema_id: int) -> Registered:
        return self._look_up(f"/schemas/ids/{schema_id}", f"schema {schema_id}")

    def by_reference(self, reference: Reference) -> Registered:
        subject, version = reference.subject, reference.version
        path = f"/subjects/{quote(subject, safe='')}/versions/{version}?deleted=true"
        return self._look_up(path, f"version {version} of the subject {subject[:200]!r}")

    def _look_up(self, path: str, name: str) -> Registered:
        """Raises `Rejected` only on the registry's own word, and otherwise `RegistryError`."""
        where = f"the schema registry at {self._settings.url}"
        try:
            status, body = self._get(path)
        except (OSError, http.client.HTTPException) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise RegistryError(f"cannot reach {where}: {cause}") from error
        with suppress(ValueError, RecursionError):
            if status == HTTPStatus.OK:
                return msgspec.json.decode(body, type=Registered)
            code = msgspec.json.decode(body, type=_Failure).error_code
            if status == HTTPStatus.NOT_FOUND and code in _NOT_REGISTERED:
                raise Rejected("unknown_schema", f"the schema registry does not have {name}")
        # The body is not quoted: a proxy's error page can repeat the request's headers.
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise RegistryError(f"{where} refused us {name} (HTTP {status}); check the login")
        hint = "" if status >= HTTPStatus.TOO_MANY_REQUESTS else "; check the URL"
        raise RegistryError(f"{where} did not give {name} (HTTP {status}){hint}")

    def _get(self, path: str) -> tuple[int, bytes]:
        settings, url = self._settings, self._url
        headers = {"Accept": "application/vnd.schemaregistry.v1+json, application/json"}
        if settings.username:  # the file is read each time, so it can be mended in place
            login = f"{settings.username}:{read_secret(_PASSWORD, settings.password_file)}"
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        connection = (
            http.client.HTTPSConnection(url.netloc, timeout=_TIMEOUT_S, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(url.netloc, timeout=_TIMEOUT_S)
        )
        with closing(connection):
            connection.request("GET", url.path.rstrip("/") + path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read(_MAX_SCHEMA_BYTES)
