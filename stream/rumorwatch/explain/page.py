"""A case as one HTML page with no script and nothing to fetch, or as GraphML."""

import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
import networkx as nx

from rumornet.inference.attribution import Attribution
from rumorwatch.explain.case import Case, StoryCase
from rumorwatch.explain.drawing import drawn_part, radial_layout, risk_lines
from rumorwatch.local.display import duration
from rumorwatch.scoring.judge import Judge, dispute_of

_KEY_REPLIES = 6
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(case: Case | StoryCase, judge: Judge) -> str:
    if isinstance(case, StoryCase):
        return _templates.get_template("story.html.jinja").render(
            story=case.row, members=case.members
        )
    cascade, tree = case.cascade, case.tree()
    view = cascade.view()
    ((judgement, moved),) = judge.scorer.explain([view], lambda _: True)
    moved = moved or Attribution([], {}, {})
    shown = cascade.shown()
    weighed = [
        (shown[node - 1], weight, moved.stances.get(node)) for node, weight in moved.replies.items()
    ]
    replies = sorted(weighed, key=lambda reply: -abs(reply[1]))[:_KEY_REPLIES]
    drawn = drawn_part(tree, case.cascade_id)
    levels = [len(level) for level in nx.bfs_layers(tree, case.cascade_id)]
    return _templates.get_template("page.html.jinja").render(
        case=case,
        latest=case.alerts[-1] if case.alerts else None,
        judgement=judgement,
        pieces=list(_pieces(cascade.source.text if cascade.source else "", moved)),
        replies=replies,
        dispute=dispute_of(view, moved) if view else None,
        key_ids={post.id for post, *_ in replies},
        tree=tree,
        drawn=drawn,
        dots=radial_layout(drawn, case.cascade_id),
        lines=risk_lines(case.alerts),
        depth=len(levels) - 1,
        breadth=max(levels),
        duration=duration,
    )


def _pieces(text: str, moved: Attribution) -> Iterator[tuple[str, float, float]]:
    """The whole text in order: each piece, its weight, and that against the strongest word's."""
    strongest = max((abs(weight) for _, _, weight in moved.words), default=0) or 1
    at = 0
    for start, end, weight in moved.words:
        yield text[at:start], 0, 0
        yield text[start:end], weight, abs(weight) / strongest
        at = end
    yield text[at:], 0, 0


def write_graphml(case: Case | StoryCase, path: Path) -> None:
    tree = case.tree()
    for _, fields in tree.nodes(data=True):
        fields["text"] = _as_xml(fields["text"])
    nx.write_graphml(nx.relabel_nodes(tree, _as_xml), path)


def _as_xml(text: str) -> str:
    """XML 1.0 cannot hold most control characters, even escaped."""
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
