"""Labelled cascades, from public corpora or from the user's events and labels."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from rumornet.cascade.post import AMENDMENTS
from rumornet.corpora import is_corpus, read_corpus
from rumornet.corpora.labelled import LabelledCascade
from rumorwatch.errors import InputError
from rumorwatch.local.file_run import FileRun
from rumorwatch.sources.checks import standing_labels
from rumorwatch.sources.inputs import read_sources

log = logging.getLogger(__name__)


def read_labelled(sources: Sequence[Path], labels: Path | None) -> list[LabelledCascade]:
    """Whatever is not a corpus is events, which `labels` labels."""
    events = [source for source in sources if not is_corpus(source)]
    if events and labels is None:
        raise InputError(f"{events[0]} is not an unpacked corpus, and events need --labels FILE")
    if labels and not events:
        raise InputError("--labels needs a file of events; a corpus has its own labels")
    own = _label_events(events, labels) if labels else []
    return [*own, *(c for source in sources if source not in events for c in read_corpus(source))]


def _label_events(events: Sequence[Path], path: Path) -> list[LabelledCascade]:
    if not (labels := standing_labels(path)):
        raise InputError(f"no label in {path} has a cascade_id")
    cascades = FileRun.cascades(read_sources(events, but=[path]))
    labelled, unmatched = [], []
    for cascade_id, (check, story, _) in labels.items():
        cascade = cascades.get(cascade_id)
        if cascade is None or cascade.source is None or cascade.deleted(cascade_id):
            unmatched.append(cascade_id)
        else:
            posts = [
                replace(post, parent_id=cascade.parent_of(post))
                for post in cascade.posts.values()
                if post.kind not in AMENDMENTS
            ]
            label = str(check.label)
            labelled.append(LabelledCascade.of(cascade.source, posts, label, "own", story))
    if unmatched:
        problem = (
            f"{len(unmatched):,} of the {len(labels):,} labels in {path} name no source post "
            f"in the events, such as {unmatched[0]!r}"
        )
        if not labelled:
            raise InputError(problem)
        log.warning("%s; they are left out", problem)
    return labelled
