"""Where a post can be seen, for the platforms whose ids say so."""

import re

_BLUESKY = re.compile(r"at://(did:[a-z]+:[\w.:-]+)/app\.bsky\.feed\.post/([\w.~-]+)", re.ASCII)
_X_ID = re.compile(r"[0-9]{17,20}")
_X_EPOCH_MS = 1288834974657
_X_SLACK_MS = 24 * 3600 * 1000


def link_to(post_id: str, created_ms: int | None) -> str | None:
    """An id of X's holds its post's time, which tells it from other platforms' numbers."""
    if found := _BLUESKY.fullmatch(post_id):
        return f"https://bsky.app/profile/{found[1]}/post/{found[2]}"
    if _X_ID.fullmatch(post_id) and created_ms is not None:
        is_of_x = abs((int(post_id) >> 22) + _X_EPOCH_MS - created_ms) < _X_SLACK_MS
        return f"https://x.com/i/status/{post_id}" if is_of_x else None
    return None
