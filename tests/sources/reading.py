from rumorwatch.sources.columns import Columns
from rumorwatch.sources.inputs import read_sources
from rumorwatch.sources.tally import Tally


def read_path(path, **columns):
    """The posts, and the tally, which has not yet been asked for failures."""
    tally = Tally()
    batches = read_sources([path], columns=Columns(columns))
    return [post for batch in batches for post in tally.posts(batch)], tally


def saved(tmp_path, content):
    (tmp_path / "events").write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "events"


def read(tmp_path, content, **columns):
    posts, tally = read_path(saved(tmp_path, content), **columns)
    tally.check_whole()
    return posts
