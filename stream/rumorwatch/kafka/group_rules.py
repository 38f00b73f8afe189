"""Graph workers that run together must have the same rules, or each would skip other cascades.

A worker's client id spells its rules, so the members show them, and they end with the group.
"""

import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from kafka.errors import GroupIdNotFoundError

from rumorwatch.errors import BrokerError
from rumorwatch.settings import Broker, Rules, Topics

_POLL_S = 0.5


def client_id(rules: Rules) -> str:
    settings = asdict(rules) | {"checkpoints": ",".join(map(str, sorted(rules.checkpoints)))}
    options = (f"--{name.replace('_', '-')}={value}" for name, value in settings.items())
    return " ".join(["rumorwatch", *options])


def members(admin: Any, group: str) -> list[dict[str, Any]]:
    with suppress(GroupIdNotFoundError):
        return list(admin.describe_groups([group])[group]["members"])
    return []


def require_same_rules(admin: Any, broker: Broker, topics: Topics, rules: Rules) -> None:
    """It waits a little, since a worker that was killed stays in the group for its session."""
    ours, deadline = client_id(rules), time.monotonic() + 1.5 * broker.session_timeout
    while others := {m["client_id"] for m in members(admin, topics.group("intake"))} - {ours}:
        if time.monotonic() > deadline:
            raise BrokerError(
                f"the graph workers of {topics.app_id} {_difference(others.pop(), ours)}. To "
                "change the rules, stop all graph workers, and then start them with the new ones"
            )
        time.sleep(_POLL_S)


def _difference(theirs: str, ours: str) -> str:
    if len(theirs.split()) != len(ours.split()):
        return "are of another release"
    pairs = zip(theirs.split(), ours.split(), strict=True)
    their_options, our_options = zip(*((a, b) for a, b in pairs if a != b), strict=True)
    return f"run with {' '.join(their_options)}, and this one has {' '.join(our_options)}"
