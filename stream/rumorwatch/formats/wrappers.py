"""Records that only hold other records."""

from typing import Any

_LISTS = ("ancestors", "descendants", "statuses")  # Mastodon's context, and search results


def inside(record: dict[str, Any]) -> list[Any] | None:
    """None if the record is no wrapper."""
    if "id" in record:
        return None
    if lists := [record[key] for key in _LISTS if isinstance(record.get(key), list)]:
        return [item for items in lists for item in items]
    if len(record) == 1 and isinstance(tweet := record.get("tweet"), dict):  # X's account archive
        # It keeps a retweet as a copy of the text, and does not say of which post.
        copied = str(tweet.get("full_text")).startswith("RT @")
        return [{"id": tweet.get("id_str"), "kind": "retweet"} if copied else tweet]
    if isinstance(data := record.get("data"), dict):  # Reddit's API
        kind = record.get("kind")
        if kind == "Listing" and isinstance(children := data.get("children"), list):
            return children
        if kind in ("t1", "t3"):
            return [data, data["replies"]] if isinstance(data.get("replies"), dict) else [data]
        if kind == "more":
            return []
    return None
