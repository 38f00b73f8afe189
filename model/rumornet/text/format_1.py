"""Text as a model of format 1 reads it. Its weights depend on this, so it must not change."""

import html
import re
from functools import lru_cache

from rumornet.text.plain import DOMAIN

# Twitter15/16 spell every link "URL", and Bluesky shows links without their scheme.
_LINK = re.compile(rf"https?://\S*|\bURL\b|(?<![\w.@/-]){DOMAIN}/\S*")
_MENTIONS = re.compile(rf"(?<![A-Za-z0-9])(?:@(?:{DOMAIN}\b|\w+)\s*)+")
_PLACEHOLDERS = re.compile(r"@user|\burl\b")


@lru_cache(maxsize=2**14)  # a cascade's texts come again at each look
def normalize(text: str) -> str:
    """Decode HTML entities, and hide which link or account a text names."""
    text = _LINK.sub(" url ", html.unescape(text))
    return " ".join(_MENTIONS.sub(" @user ", text).split())


def own_words(normalized: str) -> str:
    """Without the stand-ins for links and accounts."""
    return _PLACEHOLDERS.sub("", normalized).lower()
