"""Kafka Connect: the envelope of its JSON converter, and its Twitter connector's deletes."""

import re
from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import posts
from rumorwatch.formats.ids import Id
from rumorwatch.formats.json_text import parse_json

# The key as the JSON converter writes it, or as the string converter does.
_DELETED_ID = re.compile(rb'(?:"StatusId"\s*:\s*"?|\bStatusId=)(\d{1,64})\s*["},]')


def unwrap(record: Any) -> Any:
    if isinstance(record, dict) and len(record) == 2 and "schema" in record and "payload" in record:
        payload = record["payload"]
        return parse_json(payload.encode()) if isinstance(payload, str) else payload
    return record


def from_key(key: bytes | None) -> list[Post]:
    """The connector sends a delete as a key with no value."""
    found = _DELETED_ID.search(key or b"")
    return [posts.delete(found[1].decode())] if found else []


def recognizes(record: dict[str, Any]) -> bool:
    """Its statuses are flat rows, under names that `names` has."""
    return "StatusId" in record and record.keys() <= {"StatusId", "UserId"}


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    return [posts.delete(msgspec.convert(record["StatusId"], Id))]
