"""Kafka Connect: the envelope of its JSON converter, and its Twitter connector's records."""

import re
from typing import Any

import msgspec

from rumornet.cascade.post import Kind, Post
from rumorwatch.formats import posts
from rumorwatch.formats.json_text import parse_json
from rumorwatch.formats.posts import Id
from rumorwatch.formats.times import epoch_ms

# The key as the JSON converter writes it, or as the string converter does.
_DELETED_ID = re.compile(rb'(?:"StatusId"\s*:\s*"?|\bStatusId=)(\d{1,64})\s*["},]')
_NO_STATUS = -1


class _Status(msgspec.Struct, rename="pascal"):
    id: Id
    text: str | None = None
    created_at: int | str | None = None
    in_reply_to_status_id: Id | None = None
    retweet: bool | None = None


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
    return "id" not in record and ("Id" in record or "StatusId" in record)


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if "Id" not in record:
        return [posts.delete(msgspec.convert(record["StatusId"], Id))]
    status = msgspec.convert(record, _Status)
    replied = status.in_reply_to_status_id
    parent = None if status.retweet or str(replied) == str(_NO_STATUS) else replied
    kind: Kind = "retweet" if status.retweet else "reply"  # it drops the id that was retweeted
    at_ms = default_ms if status.created_at is None else epoch_ms(status.created_at)
    return [posts.post(status.id, at_ms, kind, parent, status.text)]
