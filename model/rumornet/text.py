"""Text as the model reads it, the same in training and serving."""

import html
import re

_LINK = re.compile(r"https?://\S*|\bURL\b")  # Twitter15/16 spell every link "URL"
_MENTIONS = re.compile(r"(?<![A-Za-z0-9])(?:@\w+\s*)+")
_PLACEHOLDERS = re.compile(r"@user|\burl\b")
# Chinese has no spaces, so each character stands for a word.
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


def normalize(text: str) -> str:
    """Decode HTML entities, and hide which link or account a text names."""
    text = _LINK.sub(" url ", html.unescape(text))
    return " ".join(_MENTIONS.sub(" @user ", text).split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def own_words(normalized: str) -> str:
    """Without the stand-ins for links and accounts."""
    return _PLACEHOLDERS.sub("", normalized).lower()
