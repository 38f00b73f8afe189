"""What readers see beside a post's own words: a content warning, a link's title, alt text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rumornet.cascade.post import MAX_TEXT_CHARS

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
    """Each goes on a line after the text, so that an offset into the author's words holds."""
    whole = text or ""
    for extra in (found.strip() for part in extras for found in part):
        if len(whole) < MAX_TEXT_CHARS and extra not in whole:
            whole = f"{whole.rstrip()}\n{extra}" if whole.strip() else extra
    return whole
