"""What a post does, and how a reply stands to it."""

from typing import Literal, get_args

Role = Literal["ordinary", "claim", "debunk"]
"""A claim is one of the kind that gets fact-checked. A debunk denies or warns of one."""
Stance = Literal["support", "deny", "query", "comment"]

ROLES: tuple[Role, ...] = get_args(Role)
STANCES: tuple[Stance, ...] = get_args(Stance)
