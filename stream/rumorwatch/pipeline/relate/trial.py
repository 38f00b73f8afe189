"""What checks would do, tried on a copy of the relater's state."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rumorwatch.pipeline.mailbox import Mailbox
from rumorwatch.pipeline.messages import Checked, Encoded, EncodeRequest, Message, Related, Turn
from rumorwatch.pipeline.relate.relater import Relater
from rumorwatch.pipeline.relate.sources import open_sources
from rumorwatch.pipeline.state import ShardState
from rumorwatch.settings import Rules
from rumorwatch.stories.fact_check import FactCheck, Finding

Encode = Callable[[Sequence[EncodeRequest]], Sequence[Encoded]]


class Hit(NamedTuple):
    cascade_id: str
    effect: str
    """`fact_check`, `match` or `possible_match`; or `withdrawn`, where it would lose a label."""
    check: Finding
    text: str


def try_checks(state: ShardState, checks: Iterable[FactCheck], encode: Encode) -> list[Hit]:
    """The scored cascades whose label or possible match would change. It changes `state`."""
    mailbox = Mailbox(1)
    relater = Relater(state, mailbox, Rules())

    def run(pack: list[Message]) -> set[str]:
        related = set()
        while pack:
            for message in pack:
                relater.handlers[type(message)](message)
            relater.end_load()
            relater.finish_pack()
            (mail,), (asked, _) = mailbox.take(), relater.take_outputs()
            related |= {message.cascade_id for message in mail if isinstance(message, Related)}
            pack = [m for m in mail if isinstance(m, Turn)]
            pack += encode(asked) if asked else ()
        return related

    state.head.relating.asked_through = 0
    run([Turn(state.head.relating.turn)])  # what the running relater had yet to finish
    state.shelves.store.write(state.take_changes())
    saved = open_sources(state.shelves)
    changed = sorted(run([*map(Checked, checks)]))
    sources, hits = open_sources(state.shelves), []  # which has the changes, as `saved` has not
    for cascade_id in changed:
        source, old = sources[cascade_id], saved[cascade_id].told
        new, text = source.told, source.meaning.text if source.meaning else ""
        if new.finding and _differs(new.finding, old.finding):
            hits.append(Hit(cascade_id, new.finding.basis, new.finding, text))
        elif old.finding and not new.finding:
            hits.append(Hit(cascade_id, "withdrawn", old.finding, text))
        elif new.possible and _differs(new.possible, old.possible):
            hits.append(Hit(cascade_id, "possible_match", new.possible, text))
    return hits


def _differs(new: Finding, old: Finding | None) -> bool:
    return old is None or (new.key, new.label, new.basis) != (old.key, old.label, old.basis)
