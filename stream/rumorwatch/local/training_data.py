"""Labelled cascades, from public corpora or from the user's events and labels."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from rumornet.cascade.post import AMENDMENTS
from rumornet.corpora import is_corpus, read_corpus
from rumornet.corpora.labelled import LabelledCascade
from rumornet.corpora.posts import (
    Part,
    is_posts,
    read_counterexamples,
    read_lone_posts,
    with_crawled_replies,
)
from rumorwatch.errors import InputError
from rumorwatch.local.file_run import FileRun
from rumorwatch.sources.checks import LabelMap, standing_labels
from rumorwatch.sources.columns import Columns
from rumorwatch.sources.inputs import read_sources
from rumorwatch.sources.sheets import read_sheet

log = logging.getLogger(__name__)


def read_labelled(
    sources: Sequence[Path],
    labels: Path | None,
    label_map: LabelMap,
    part: Part,
    columns: Columns | None = None,
) -> list[LabelledCascade]:
    """Whatever is not a corpus is events, which `labels` labels, or else a sheet.

    `part` is what to take of a folder of lone posts.
    """
    columns = columns or Columns()
    corpora = [source for source in sources if is_corpus(source)]
    lone = [source for source in sources if is_posts(source)]
    own = [source for source in sources if source not in (*corpora, *lone)]
    if labels and not own:
        raise InputError("--labels needs a file of events; a corpus has its own labels")
    if labels:
        cascades = _label_events(own, labels, label_map, columns)
    elif folder := next((source for source in own if source.is_dir()), None):
        raise InputError(f"{folder} is not an unpacked corpus, and events need --labels FILE")
    else:
        cascades = [cascade for sheet in own for cascade in read_sheet(sheet, label_map, columns)]
    cascades += [cascade for corpus in corpora for cascade in read_corpus(corpus)]
    for folder in lone:
        cascades = with_crawled_replies(cascades, folder) + read_lone_posts(folder, part)
        cascades += read_counterexamples(folder) if part == "fitting" else []
    return cascades


def _label_events(
    events: Sequence[Path], path: Path, label_map: LabelMap, columns: Columns
) -> list[LabelledCascade]:
    if not (labels := standing_labels(path, label_map, columns)):
        raise InputError(f"no label in {path} has a cascade_id")
    cascades = FileRun.cascades(read_sources(events, [path], columns))
    labelled, unmatched = [], []
    for cascade_id, (check, story, _) in labels.items():
        cascade = cascades.get(cascade_id)
        if cascade is None or cascade.source is None or cascade.deleted(cascade_id):
            unmatched.append(cascade_id)
        elif cascade.size == 1:
            labelled.append(LabelledCascade.lone(cascade.source, str(check.label), "own", story))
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
