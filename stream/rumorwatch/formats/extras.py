"""What readers see beside a post's own words: a content warning, a link's title, alt text."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from rumornet.cascade.post import MAX_TEXT_CHARS

_MAX_EXTRAS = 16
_EXTRAS_CHARS = 600
_SHORTEST_CUT = 200
_TITLE_OF_A_POST = re.compile(r" on (?:Twitter|X)(?::|$)")  # it only names the quoted author


def strings_at(value: Any, *keys: str) -> Iterator[str]:
    """Through every list on the way. An extra of the wrong shape must not cost the post."""
    if isinstance(value, list):
        for item in value:
            yield from strings_at(item, *keys)
    elif keys and isinstance(value, dict):
        yield from strings_at(value.get(keys[0]), *keys[1:])
    elif not keys and isinstance(value, str):
        yield value


def link_titles(value: Any, *keys: str) -> Iterator[str]:
    return (title for title in strings_at(value, *keys) if not _TITLE_OF_A_POST.search(title))


def with_extras(text: str | None, *extras: Iterable[str]) -> str:
    """Each goes on a line after the text, so that an offset into the author's words holds.

    If all will not fit, the end of a long text gives way: a headline says more than that does.
    """
    found = filter(None, (extra.strip() for part in extras for extra in part))
    if not (lines := list(islice(found, _MAX_EXTRAS))):
        return text or ""
    words = (text or "").rstrip()
    whole = _joined(words, lines)
    if len(whole) <= MAX_TEXT_CHARS:
        return whole
    room = max(MAX_TEXT_CHARS - len(words) - 1, _EXTRAS_CHARS)
    share, safe = max(room // len(lines) - 1, _SHORTEST_CUT), words[: MAX_TEXT_CHARS - room - 1]
    tail = _joined("", [line[:share] for line in lines if line not in safe])[:room]
    return _joined(words[: MAX_TEXT_CHARS - len(tail) - 1].rstrip(), [tail]) if tail else words


def _joined(whole: str, lines: list[str]) -> str:
    for line in lines:
        if line not in whole:
            whole = f"{whole}\n{line}" if whole else line
    return whole
