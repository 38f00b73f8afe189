"""An Avro record as JSON, which is what the other formats read."""

from collections.abc import Sequence
from decimal import Decimal
from io import BytesIO
from typing import Any

import fastavro
import msgspec
from fastavro.read import LOGICAL_READERS

from rumorwatch.formats.avro_cost import cost_of_a_read
from rumorwatch.formats.errors import Rejected

MAX_UNPACKED_BYTES = 64_000_000
_MAX_DECIMAL_BYTES = 64
_MAX_DETAIL_CHARS = 200
_DECIMAL = "rumorwatch-decimal"
# Timestamps stay numbers: the formats read those, and a date past 9999 would cost the record.
_KEPT_LOGICAL_TYPES = ("date", "time-millis", "time-micros")


class AvroSchema:
    def __init__(self, name: str, text: str, referenced: Sequence[str] = ()) -> None:
        """`referenced` defines the types that `text` only names, each after those that it needs."""
        self._name = name
        named: dict[str, Any] = {}
        try:
            for definition in referenced:
                fastavro.parse_schema(_plain(msgspec.json.decode(definition)), named)
            # Only a record keeps its named types once parsed, and this one adds no bytes.
            field = {"name": "value", "type": _plain(msgspec.json.decode(text))}
            whole = {"type": "record", "name": "RumorwatchValue", "fields": [field]}
            self._parsed = fastavro.parse_schema(whole, named)
            self._most_reads = MAX_UNPACKED_BYTES // cost_of_a_read(self._parsed, named)
            if not self._most_reads:
                raise ValueError("even its smallest record would fill the memory")
        except Exception as error:  # a malformed schema can fail anywhere in the parser
            raise Rejected("invalid_avro", f"{name} cannot be used: {_brief(error)}") from error

    def to_json(self, body: bytes) -> bytes:
        """Raises only `Rejected`."""
        # A read takes at least a byte, so a short record needs no counting.
        short = len(body) <= self._most_reads
        source = BytesIO(body) if short else _Counted(body, self._most_reads)
        try:
            record: Any = fastavro.schemaless_reader(
                source, self._parsed, None, handle_unicode_errors="replace"
            )
            if left := len(body) - source.tell():
                raise ValueError(f"{left:,} bytes are left over")
            return msgspec.json.encode(_without_other_kinds(record["value"]))
        except Rejected, MemoryError:
            raise
        except Exception as error:  # decoding is pure, so it would fail in the same way again
            detail = f"the record does not fit {self._name}: {_brief(error)}"
            raise Rejected("invalid_avro", detail) from error


class _Counted(BytesIO):
    def __init__(self, body: bytes, most_reads: int) -> None:
        super().__init__(body)
        self._left = most_reads

    def read(self, size: int | None = -1, /) -> bytes:
        self._left -= 1
        if self._left < 0:
            detail = f"the record could unpack to over {MAX_UNPACKED_BYTES:,} bytes"
            raise Rejected("too_large", detail)
        return super().read(size)


def _without_other_kinds(value: Any) -> Any:
    """Where posts and notices share a schema, a delete has a post's fields too, all null. The
    formats know a notice by its lack of them. A null `label` stays: it withdraws a check."""
    if isinstance(value, dict) and value.get("id", "") is None:
        return {key: part for key, part in value.items() if part is not None or key == "label"}
    return value


def _plain(schema: Any) -> Any:
    """Without what reading does not need. Java accepts defaults that fastavro would refuse."""
    if isinstance(schema, list):
        return [_plain(branch) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: schema[key] for key in ("name", "namespace", "symbols", "size") if key in schema}
    plain |= {
        key: _plain(schema[key]) for key in ("type", "items", "values", "fields") if key in schema
    }
    logical = schema.get("logicalType")
    if logical == "decimal":
        plain |= {"logicalType": _DECIMAL, "scale": int(schema.get("scale", 0))}
    elif logical in _KEPT_LOGICAL_TYPES or (logical == "uuid" and "size" in schema):
        plain["logicalType"] = logical
    return plain


def _read_decimal(data: bytes, schema: Any, _: Any) -> int | Decimal:
    """A database's long ids come as these. fastavro's own reader takes minutes on a megabyte."""
    if len(data) > _MAX_DECIMAL_BYTES:
        raise ValueError(f"a decimal has over {_MAX_DECIMAL_BYTES} bytes")
    unscaled = int.from_bytes(data, signed=True)
    return Decimal(f"{unscaled}e{-schema['scale']}") if schema["scale"] else unscaled


LOGICAL_READERS[f"bytes-{_DECIMAL}"] = LOGICAL_READERS[f"fixed-{_DECIMAL}"] = _read_decimal


def _brief(error: Exception) -> str:
    if isinstance(error, EOFError):
        return "it ends too soon"
    return f"{type(error).__name__}: {error}"[:_MAX_DETAIL_CHARS]
