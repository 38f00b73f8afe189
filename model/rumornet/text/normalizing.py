"""Text as the model reads it, the same in training and serving."""

import html
import re
from functools import lru_cache

_DOMAIN = r"(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,12}"
# Twitter15/16 spell every link "URL", and Bluesky shows links without their scheme.
_LINK = re.compile(rf"https?://\S*|\bURL\b|(?<![\w.@/-]){_DOMAIN}/\S*")
_MENTIONS = re.compile(rf"(?<![A-Za-z0-9])(?:@(?:{_DOMAIN}\b|\w+)\s*)+")
_PLACEHOLDERS = re.compile(r"@user|\burl\b")
# Chinese has no spaces, so each character stands for a word.
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


@lru_cache(maxsize=2**14)  # a cascade's texts come again at each look
def normalize(text: str) -> str:
    """Decode HTML entities, and hide which link or account a text names."""
    text = _LINK.sub(" url ", html.unescape(text))
    return " ".join(_MENTIONS.sub(" @user ", text).split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def own_words(normalized: str) -> str:
    """Without the stand-ins for links and accounts."""
    return _PLACEHOLDERS.sub("", normalized).lower()
