"""Confluent's wire format: a zero byte, a schema's id in four bytes, and then the record."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from rumorwatch.formats import MAX_RECORD_BYTES, too_large
from rumorwatch.formats.avro import AvroSchema
from rumorwatch.formats.errors import Rejected
from rumorwatch.kafka.registry import Reference, Registered, RegistryClient
from rumorwatch.settings import Registry

_MAGIC = b"\0"
_HEADER_BYTES = 5
_CACHED_SCHEMAS = 1000
_MAX_REFERENCES = 200


def is_framed(value: bytes | None, key: bytes | None) -> bool:
    """No JSON starts with a zero. A key matters only with no value, when it may be a delete."""
    data = key if value is None else value
    return data is not None and data[:1] == _MAGIC


class Unframer:
    """Its calls block, for the first record of each schema. Use it from one thread at a time."""

    def __init__(self, settings: Registry) -> None:
        self._client = RegistryClient(settings)
        self._reader_of = lru_cache(_CACHED_SCHEMAS)(self._fetch_reader)
        self._refused: dict[int, Rejected] = {}

    def forget_refusals(self) -> None:
        """Call it for records that are newer than the refusals: an id may be registered since."""
        self._refused.clear()

    def as_json(self, value: bytes | None, key: bytes | None) -> tuple[bytes | None, bytes | None]:
        """The value and the key. Raises `Rejected`, or `RegistryError` if asking again may work."""
        if not is_framed(value, key):
            return value, key
        if value is not None:
            return self._unframe(value), key
        with suppress(Rejected):  # a key can also be a plain integer
            key = self._unframe(key or b"")
        return value, key

    def _unframe(self, data: bytes) -> bytes:
        if len(data) > MAX_RECORD_BYTES:
            raise too_large()
        if len(data) < _HEADER_BYTES:
            raise Rejected("invalid_avro", "the record ends within its schema's id")
        schema_id = int.from_bytes(data[1:_HEADER_BYTES], signed=True)
        if refusal := self._refused.get(schema_id):
            raise Rejected(refusal.reason, str(refusal))
        try:
            read = self._reader_of(schema_id)
        except Rejected as rejected:
            if len(self._refused) < _CACHED_SCHEMAS:
                self._refused[schema_id] = Rejected(rejected.reason, str(rejected))
            raise
        return read(data[_HEADER_BYTES:])

    def _fetch_reader(self, schema_id: int) -> Callable[[bytes], bytes]:
        name = f"schema {schema_id}"
        if schema_id < 0:
            raise Rejected("unknown_schema", f"no registry has {name}")
        found = self._client.by_id(schema_id)
        if found.schema_type == "JSON":
            return bytes
        if found.schema_type not in (None, "AVRO"):
            raise Rejected("binary_framing", f"{name} is {found.schema_type}; send Avro or JSON")
        return AvroSchema(name, found.schema, self._referenced(found, set())).to_json

    def _referenced(self, user: Registered, seen: set[Reference]) -> list[str]:
        """The schemas that it needs, each once and after those that it needs in turn."""
        texts: list[str] = []
        for reference in user.references or ():
            if reference not in seen:
                seen.add(reference)
                if len(seen) > _MAX_REFERENCES:
                    detail = f"its schema refers to over {_MAX_REFERENCES} others"
                    raise Rejected("invalid_avro", detail)
                found = self._client.by_reference(reference)
                texts += [*self._referenced(found, seen), found.schema]
        return texts
