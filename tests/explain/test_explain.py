import re
from html.parser import HTMLParser

import networkx as nx
from click.testing import CliRunner

from rumornet.cascade.graph import Cascade
from rumornet.cascade.post import Post
from rumorwatch.cli import main
from rumorwatch.explain.case import Case
from rumorwatch.explain.page import render_page
from tests.kafka_harness import events
from tests.made_up import chain, source, star

HOSTILE = '"><script>alert(1)</script><img src=x> \x1b {{ 7 * 7 }} the ferry has sunk'


def parsed(page):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(page)
    return tags, "".join(texts)


def test_a_page_and_a_graph_from_a_file_keep_text_as_text(judge, tmp_path, monkeypatch):
    monkeypatch.setattr("rumorwatch.scoring.judge.Judge.load", lambda _: judge)
    monkeypatch.chdir(tmp_path)
    posts = [
        source("<s>", text=HOSTILE),
        *star("<s>", 30),
        Post(HOSTILE, 5, "reply", "<s>", HOSTILE),
    ]
    (tmp_path / "events").write_bytes(b"\n".join(events([posts, star("other", 9)])))
    result = CliRunner().invoke(main, ["explain", "<s>", "events", "--graphml", "tree.graphml"])
    assert result.exit_code == 0
    page = (tmp_path / "cascade.html").read_text()
    tags, text = parsed(page)
    assert not {"script", "img", "s", "link"} & set(tags)
    assert {"mark", "polyline"} <= set(tags)
    assert text.count(HOSTILE) >= 2
    assert "://" not in page
    tree = nx.read_graphml("tree.graphml")
    assert nx.is_arborescence(tree)
    assert (len(tree), tree.nodes["<s>"]["text"]) == (32, HOSTILE.replace("\x1b", r"\u001b"))

    missing = CliRunner().invoke(main, ["explain", "nobody", "events"])
    assert "has no cascade 'nobody'" in missing.stderr


def test_large_deep_cyclic_and_sourceless_cascades_are_drawn_within_the_frame(judge):
    cycle = [Post("a", 1, "reply", "b", root_id="s"), Post("b", 2, "reply", "a", root_id="s")]
    for posts, drawn in [
        ([source(), *star("s", 9000)], 5000),
        ([source(), *chain("s", 2000), *cycle], 2003),
        (star("s", 3), 4),
        ([source()], 1),
    ]:
        page = render_page(Case("s", Cascade(posts), []), judge)
        places = re.findall(r'cx="(\S+)" cy="(\S+)"', page)
        assert len(places) == drawn
        assert max(abs(float(value)) for place in places for value in place) < 400
