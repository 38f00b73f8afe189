"""A text without its typography, so that a model cannot learn a platform's or a year's habits."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import chain

import regex

TYPOGRAPHY_FEATURES = 5
DOMAIN = r"(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,12}"
# Corpora spell links as URL, <URL> or {{URL}}, and Bluesky shows them without their scheme.
_LINK = re.compile(
    rf"https?://[!-~]*|pic\.twitter\.com/\S*|[<{{]*\bURL\b[>}}]*|(?<![\w.@/-]){DOMAIN}/[!-~]*"
)
_MENTIONS = re.compile(rf"(?:\b(?i:rt|via) )?(?<![A-Za-z0-9])(?:@(?:{DOMAIN}\b|\w+)\s*)+:?")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_PICTURES = regex.compile(
    r"[#*0-9]\u20e3|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
)
_STRAY_MARKS = re.compile(r"[\u0300-\u036f\u20d0-\u20ff]")  # as in struck or underlined letters
_ORNAMENTS = regex.compile(r"\.{2,}|[#*|\p{So}\p{Cc}\p{Co}]")
_STYLED = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) (\w)"
)
_STYLED_BLOCKS = ((0x250, 0x2B0), (0x1D00, 0x1D30), (0x24B6, 0x24D0), (0xA730, 0xA7B0))
# What NFKC leaves as it is.
_PLAIN_FORMS = {
    code: found[1]
    for code in chain(*(range(*block) for block in _STYLED_BLOCKS), range(0x1F130, 0x1F18A))
    if (found := _STYLED.fullmatch(unicodedata.name(chr(code), "")))
} | str.maketrans("\u2018\u2019\u00b4`\u201c\u201d\u2013\u2014", "''''\"\"--")


@lru_cache(maxsize=2**14)  # a cascade's texts come again at each look
def plain(text: str) -> str:
    """Styled letters become plain ones. Links, mentions, emoji and invisible characters go."""
    text = html.unescape(text)
    if not text.isascii():
        text = _PICTURES.sub(" ", _INVISIBLE.sub("", text).translate(_PLAIN_FORMS))
        text = _STRAY_MARKS.sub("", unicodedata.normalize("NFKC", text))
    text = _LINK.sub(" ", text) if _may_link(text) else text
    text = _MENTIONS.sub(" ", text) if "@" in text else text
    return " ".join(_ORNAMENTS.sub(" ", text).split())


@lru_cache(maxsize=2**14)
def typography(text: str) -> tuple[float, ...]:
    """What `plain` drops: whether there are links, mentions, emoji, hashtags and an ellipsis."""
    found = (
        _may_link(text) and _LINK.search(text),
        "@" in text and _MENTIONS.search(text),
        not text.isascii() and _PICTURES.search(text),
        "#" in text,
        "..." in text or "\u2026" in text,
    )
    return tuple(float(bool(sign)) for sign in found)


def _may_link(text: str) -> bool:
    """Far quicker than the pattern, which tries every word as a domain."""
    return "/" in text or "URL" in text
