"""Labelled cascades, from public corpora or from the user's events and labels."""

import logging
from collections.abc import Sequence
from pathlib import Path

from rumornet.corpora import read_corpus
from rumornet.corpora.labelled import LabelledCascade
from rumorwatch.errors import InputError
from rumorwatch.file_run import FileRun
from rumorwatch.label_file import read_labels
from rumorwatch.sources import read_source

log = logging.getLogger(__name__)


def read_labelled(sources: Sequence[Path], labels: Path | None) -> list[LabelledCascade]:
    """A folder is a corpus. Anything else is events, which `labels` labels."""
    events = [source for source in sources if not source.is_dir()]
    if events and labels is None:
        raise InputError(f"{events[0]} is not a corpus's folder, and events need --labels FILE")
    if labels and not events:
        raise InputError("--labels needs a file of events; a corpus has its own labels")
    own = _label_events(events, labels) if labels else []
    return [*own, *(c for source in sources if source.is_dir() for c in read_corpus(source))]


def _label_events(events: Sequence[Path], path: Path) -> list[LabelledCascade]:
    labels = read_labels(path)
    cascades = FileRun.cascades(batch for source in events for batch in read_source(source))
    labelled, unmatched = [], []
    for cascade_id, (label, story) in labels.items():
        cascade = cascades.get(cascade_id)
        if cascade is None or cascade.source is None:
            unmatched.append(cascade_id)
        else:
            posts = cascade.posts.values()
            labelled.append(LabelledCascade.of(cascade.source, posts, label, "own", story))
    if unmatched:
        problem = (
            f"{len(unmatched):,} of the {len(labels):,} labels in {path} name no source post in "
            f"the events, such as {unmatched[0]!r}"
        )
        if not labelled:
            raise InputError(problem)
        log.warning("%s; they are left out", problem)
    return labelled
