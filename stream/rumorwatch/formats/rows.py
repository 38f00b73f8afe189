"""A flat record under any of the usual names: a table's row, or an event that is not quite ours."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from rumornet.cascade.post import Post
from rumorwatch.formats import names, native
from rumorwatch.formats.errors import Ignored, Rejected
from rumorwatch.formats.ids import account_id, checked_id

_KINDS = {
    **dict.fromkeys(("tweet", "original", "source", "submission"), "post"),
    **dict.fromkeys(("repost", "retweeted", "reposted", "reblog", "boost"), "retweet"),
    **{"comment": "reply", "replied_to": "reply", "quoted": "quote"},
}
_EDGES = (("retweet_of", "retweet"), ("reply_to", "reply"), ("quote_of", "quote"))
_NO_POST = frozenset({"0", "0.0", "-1", "-1.0", "false"})
_STATUS_URL = re.compile(r"https?://[^?#]+/status(?:es)?/(\d+)")
_CLOCK = re.compile(r"\d\d?:\d\d(?::[\d.]+)?(?: ?[AaPp][Mm])?")
_OFFSET = re.compile(r"([+-]?)(\d\d?):?(\d\d)")
_PACKED_DATE = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)")
_OF_A_POST = re.compile(r"(?i)post|tweet|target|ur[il]$")
_REMOVED = ("", "[deleted]", "[removed]")


def recognizes(record: dict[str, Any]) -> bool:
    found = names.sources(record)
    return "id" in found or ("kind" in found and "author_id" in found)


def names_an_edge(record: dict[str, Any]) -> bool:
    """Then it is ours, whichever platform's fields it carries as well."""
    return "parent_id" in record or "root_id" in record


def renames_its_id(record: dict[str, Any]) -> bool:
    """A record with no `id` may be a platform's notice, but not if it has a `tweet_id`."""
    return "id" not in record and "id_str" not in record and "id" in names.sources(record)


def decode(record: dict[str, Any], default_ms: int) -> list[Post]:
    found, ours = names.plan(record)
    if ours:
        try:
            return [native.to_post(msgspec.convert(record, native.Event), default_ms)]
        except ValueError:
            pass  # it needs mending, or the message that mending gives
    row = names.values(record, found)
    if str(row.get("visibility")).strip().lower() in ("private", "direct"):
        raise Ignored("private")
    kind, parent, root = _edge(row, found)
    if "id" not in found and (stray := [k for k in names.unused(record) if _OF_A_POST.search(k)]):
        # Or the delete of one post would be taken for that of its author's account.
        raise ValueError(f"it has no `id`, and {stray[0][:40]!r} may be the post's")
    event = {
        "id": _id(row.get("id")),
        "parent_id": _id(parent),
        "root_id": _id(root),
        "edit_id": _id(row.get("edit_id")),
        "kind": kind,
        "created_at": time_of(row),
        "text": text_of(row, found),
        "expected_size": _size(row.get("expected_size")),
    }
    author = row.get("author_id")
    event["author_id"] = account_id(author) if "id" in row else _id(author)
    post = native.to_post(msgspec.convert(event, native.Event), default_ms)
    return [*_embedded(record, found, default_ms), post]


def _id(value: Any) -> Any:
    return checked_id(value) if isinstance(value, float) else value


def _edge(row: dict[str, Any], found: dict[str, list[names.Source]]) -> tuple[Any, Any, Any]:
    kind, parent, root = row.get("kind"), row.get("parent_id"), row.get("root_id")
    if isinstance(kind, str):
        kind = _KINDS.get(kind := kind.strip().lower(), kind)
    if kind is None and str(row.get("is_retweet")).strip().lower() == "true":
        kind = "retweet"
    for role, edge in _EDGES[: 1 if kind == "retweet" else None] if parent is None else ():
        if (named := _other_post(row.get(role))) is not None:
            kind, parent = edge if kind in (None, "post") else kind, named
            break
    # Only a reply's conversation starts at an ancestor. Who writes `parent_id` names roots too.
    if root is None and "parent_id" not in found and kind != "retweet":
        root = _other_post(row.get("conversation"))
        if root is not None and _id(root) not in (own := _id(row.get("id")), str(own)):
            if kind == "quote" and "reply_to" not in found:
                parent = None  # it replies as well, and a reply's edge comes first
            kind = "reply" if kind in (None, "quote") and parent is None else kind
    return kind, parent, root


def _other_post(value: Any) -> Any:
    if value is None or str(value).strip().lower() in _NO_POST:
        return None
    url = _STATUS_URL.match(value) if isinstance(value, str) else None
    return url[1] if url else value


def text_of(row: dict[str, Any], found: dict[str, list[names.Source]]) -> Any:
    text = row.get("text")
    if isinstance(text, int | float):  # a DataFrame reads a post that says 42 as a number
        text = str(text)
    if "title" not in row or any(names.letters(key) == "text" for key, _ in found.get("text", ())):
        return text
    title = str(row["title"])
    return title if text is None or text.strip() in _REMOVED else f"{title}\n{text}"


def time_of(row: dict[str, Any]) -> Any:
    whole, date, time = row.get("created_at"), row.get("date"), row.get("time")
    if date is not None and (packed := _PACKED_DATE.fullmatch(str(date))):
        date = "-".join(packed.groups())
    clock = isinstance(time, str) and _CLOCK.fullmatch(time.strip())
    if clock and isinstance(date, str):
        zone = row.get("zone")
        offset = _OFFSET.fullmatch(f"{zone:+05d}" if isinstance(zone, int) else str(zone).strip())
        if offset:  # twint's `created_at` names its zone, and such names are ambiguous
            return f"{date.strip()} {clock[0]}{offset[1] or '+'}{offset[2]:0>2}:{offset[3]}"
        date = date if ":" in date else f"{date.strip()} {clock[0]}"
    return next((v for v in (whole, date, None if clock else time) if v is not None), None)


def _size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (whole := value.strip().removesuffix(".0")).isdecimal():
        raise ValueError(f"expected_size {value[:40]!r} is not a whole number in plain digits")
    return int(whole)


def _embedded(
    record: dict[str, Any], found: dict[str, list[names.Source]], default_ms: int
) -> list[Post]:
    """A source may come only as the copy inside its retweets and quotes."""
    for key, inner in (*found.get("retweet_of", ()), *found.get("quote_of", ())):
        if inner and isinstance(record[key], dict):
            with suppress(Rejected, Ignored, ValueError):
                return [post for post in decode(record[key], default_ms) if post.text]
    return []
