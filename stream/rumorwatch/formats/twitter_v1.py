"""Twitter API v1.1 statuses, and the notices that come among them."""

from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumornet.corpora.status import Status
from rumorwatch.formats import native
from rumorwatch.formats.errors import Ignored, Rejected

_STATUS_FIELDS = frozenset(
    {
        "id_str",
        "in_reply_to_status_id",
        "in_reply_to_status_id_str",
        "quoted_status",
        "quoted_status_id",
        "retweeted_status",
    }
)
_NOTICES = frozenset(
    {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
)


def recognizes(record: dict[str, Any]) -> bool:
    if not native.EDGE_FIELDS.isdisjoint(record):
        return False
    if not _STATUS_FIELDS.isdisjoint(record):
        return True
    return "id" not in record and ("delete" in record or not _NOTICES.isdisjoint(record))


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    if _STATUS_FIELDS.isdisjoint(record):
        if "delete" in record:
            raise Rejected("unsupported", "this release does not apply deletes")
        raise Ignored("notice")
    return _with_embedded(msgspec.convert(record, Status), default_ms)


def _with_embedded(status: Status, default_ms: int) -> list[Post]:
    """A stream often has a source only as the copy inside its retweets and quotes."""
    embedded = status.retweeted_status or status.quoted_status
    earlier = _with_embedded(embedded, default_ms) if embedded else []
    return [*earlier, status.to_post(default_ms)]
