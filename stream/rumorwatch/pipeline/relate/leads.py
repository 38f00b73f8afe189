"""Which cascade stands for a story: the one that its row shows, and that its verdict is on."""

from collections.abc import Mapping
from typing import NamedTuple

from rumornet.matching.following import reads_as_debunk
from rumorwatch.pipeline.relate.sources import Source
from rumorwatch.pipeline.shelves import Shelf
from rumorwatch.stories.story import Telling, largest

_MOST_READ = 100


class Lead(NamedTuple):
    cascade_id: str
    debunks: bool


def lead_of(tellings: Mapping[str, Telling], sources: Shelf[Source]) -> Lead:
    """The largest cascade that does not read as a debunk, or else the largest."""
    cascade_ids = largest(tellings, _MOST_READ)
    for key in cascade_ids:
        meaning, flagged = (sources.get(key) or Source()).meaning, tellings[key].flagged
        if meaning and not reads_as_debunk(meaning.text, meaning.debunk_chance, flagged=flagged):
            return Lead(key, False)
    return Lead(cascade_ids[0], True)
