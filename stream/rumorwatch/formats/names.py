"""The usual names of each field, in tables and JSON alike.

Only a name's letters and digits count, so `Tweet ID`, `tweetId` and `tweet_id` are one name. A name
with a dot is also a path into nested JSON. Of a row's names, the first that has a value stands.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from rumorwatch.formats.ids import is_null

_TABLE = {
    "id": "id_str id tweet_id status_id comment_id message_id post_id",
    "kind": "kind",
    "parent_id": "parent_id",
    "retweet_of": """retweeted_status.id_str retweeted_status.id referenced_tweets.retweeted.id
        retweeted_tweet.id retweet_id retweeted_id retweet_status_id""",
    "reply_to": """in_reply_to_status_id_str in_reply_to_status_id referenced_tweets.replied_to.id
        in_reply_to_tweet_id in_response_to_tweet_id in_reply_to_id reply_to_status_id
        reply_to_id parent_tweet_id parent_comment_id""",
    "quote_of": """quoted_status.id_str quoted_status.id referenced_tweets.quoted.id
        quoted_tweet.id quote_id quote_url""",
    "is_retweet": "is_retweet retweet",
    "root_id": "root_id link_id",
    "conversation": "conversation_id",
    "text": """extended_tweet.full_text full_text note_tweet.text text raw_content tweet tweet_text
        original_tweet content body selftext message comment post_text""",
    "title": "title headline",
    "created_at": """created_at created_utc tweet_created_at tweet_created datetime timestamp
        timestamp_ms created created_time posted_at published_at""",
    "date": "date tweet_date",
    "time": "time tweet_time",
    "zone": "timezone",
    "author_id": "author_id author.id user.id_str user.id User.Id account.id author",
    "expected_size": "expected_size",
    "edit_id": "edit_id",
    "visibility": "visibility",
}
NAMES = {role: names.split() for role, names in _TABLE.items()}
FIELD_OF = {role: role for role in NAMES} | {
    **dict.fromkeys(("retweet_of", "reply_to", "quote_of"), "parent_id"),
    **dict.fromkeys(("date", "time", "zone"), "created_at"),
    **{"is_retweet": "kind", "conversation": "root_id", "title": "text"},
}
"""The native field that each role goes to fill."""

_NOT_A_LETTER = re.compile(r"[\W_]+")
_AN_EDGE = re.compile(
    "parent|repl[yi]|retweet|repost|reblog|reshare|quote|thread|conversation|root|referenc"
    "|respon[sd]|answer|ancestor|(origin|source|target).*id"
)
_NO_EDGE = re.compile(
    "count|user|name|author|account|setting|date|time|created|text|body|metric|lang|type|total"
    "|label|whitelist"
    "|^(is|has|n|no|num)(?=re|qu)|^num|(repl(y|ies)|retweets?|reposts?|quotes?)$"
)

Source = tuple[str, str | None]
"""A record's key, and the key inside its value if the field is nested."""


def letters(name: str) -> str:
    return _NOT_A_LETTER.sub("", name.lower())


def spellings(names: Iterable[str]) -> dict[str, str]:
    return {letters(name): name for name in names}


SPELLINGS = spellings(name for names in NAMES.values() for name in names)
_PATHS = {
    role: [(letters(name), letters(name.partition(".")[0]), name.partition(".")[2]) for name in row]
    for role, row in NAMES.items()
}


@lru_cache(maxsize=256)
def _plan(keys: tuple[str, ...]) -> tuple[dict[str, list[Source]], bool]:
    """A file's records share a few sets of keys, so the table is searched once for each."""
    own = {letters(key): key for key in reversed(keys)}
    own |= {letters(key): key for key in keys if key in FIELD_OF}
    found: dict[str, list[Source]] = {}
    for role, paths in _PATHS.items():
        for whole, outer, inner in paths:
            if whole in own:
                found.setdefault(role, []).append((own[whole], None))
            if inner and outer in own:
                found.setdefault(role, []).append((own[outer], inner))
    if "id" in found:  # beside `id`, a `post_id` is some other post's
        del found["id"][1:]
    ours = (key == role == FIELD_OF[role] for role, places in found.items() for key, _ in places)
    return found, "id" in found and all(ours)


def plan(record: Mapping[str, Any]) -> tuple[dict[str, list[Source]], bool]:
    """By role, where a record with these keys may hold it; and whether all are our own names."""
    keys = tuple(record)
    small = len("".join(keys)) < 10_000  # the cache must not hold a stream's largest records
    return _plan(keys) if small else _plan.__wrapped__(keys)


def sources(record: Mapping[str, Any]) -> dict[str, list[Source]]:
    return plan(record)[0]


def values(record: Mapping[str, Any], found: Mapping[str, list[Source]]) -> dict[str, Any]:
    """By role. Under a name that is not ours, a list or an object is something else."""
    read = {}
    for role, places in found.items():
        for key, inner in places:
            value = record[key]
            if inner:
                value = value.get(inner) if isinstance(value, dict) else None
            if isinstance(value, dict | list) and key != FIELD_OF[role]:
                continue
            if (value is not None and value != "") if role == "text" else not is_null(value):
                read[role] = value
                break
    return read


def unused(record: Mapping[str, Any]) -> Iterator[str]:
    used = {key for places in sources(record).values() for key, _ in places}
    return (key for key in record if key not in used)


def looks_like_a_parent(name: str) -> bool:
    return bool(_AN_EDGE.search(name := letters(name)) and not _NO_EDGE.search(name))
