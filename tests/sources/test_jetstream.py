"""`publish --jetstream`, against a server on loopback."""

import json
import subprocess
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.sync.server import serve

from rumornet.cascade.post import Post
from rumorwatch.errors import InputError
from rumorwatch.local.ports import LOOPBACK
from rumorwatch.local.processes import RUMORWATCH
from rumorwatch.sources.jetstream import follow_jetstream
from tests import platforms
from tests.kafka_harness import eventually, subscription

START_MS = 1798884000000


def frame(version, number):
    post = Post(str(number), START_MS + 10_000 * number, text="Made up")
    if version == 1:
        return post.created_ms * 1000, platforms.jetstream_v1(post, {})
    return number, platforms.jetstream_v2(post, {}, seq=number)


@contextmanager
def jetstream(handler, **options):
    with serve(handler, LOOPBACK, 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://{LOOPBACK}:{server.socket.getsockname()[1]}/subscribe?kinds=commit"


@pytest.mark.parametrize("version", [1, 2])
def test_it_resumes_after_a_dropped_connection_and_a_restart(broker, topics, tmp_path, version):
    frames, queries = [frame(version, number) for number in range(1, 7)], []

    def three_then_drop(connection):
        queries.append(parse_qs(urlsplit(connection.request.path).query))
        cursor = int(queries[-1].get("cursor", [0])[0])
        for _, event in [pair for pair in frames if pair[0] >= cursor][:3]:
            connection.send(json.dumps(event))

    cursor_file = tmp_path / "cursor"
    with jetstream(three_then_drop) as url, subscription(broker, topics, topics.raw) as read_until:
        command = [*RUMORWATCH, "publish", "--jetstream", url, "--cursor-file", cursor_file]
        command += ["--broker", broker.servers, "--raw-topic", topics.raw]
        for _ in range(2):
            queries.clear()
            with subprocess.Popen(command) as process:
                try:
                    read_until(lambda records: all(event in records for _, event in frames))
                    eventually(lambda: int(cursor_file.read_text()) > frames[-2][0])
                finally:
                    process.terminate()
                assert process.wait(10) == 0
            frames.append(frame(version, len(frames) + 1))
    assert int(queries[0]["cursor"][0]) > frames[4][0]
    assert queries[0]["kinds"] == ["commit"]


@pytest.mark.parametrize(
    ("first", "reported"),
    [
        (frame(1, 0)[1], None),
        (frame(1, 360)[1], "asked for 2027-01-02T09:59:58+00:00, and began at 2027-01-02T11:00"),
        ({"$type": "message", "payload": {"name": "OutdatedCursor"}}, "no longer has cursor"),
    ],
)
def test_a_cursor_that_was_moved_is_reported(tmp_path, caplog, first, reported):
    (tmp_path / "cursor").write_text(str(START_MS * 1000 - 2_000_000))
    with jetstream(lambda connection: connection.send(json.dumps(first))) as url:
        next(follow_jetstream(url, tmp_path / "cursor"))
    assert reported in caplog.text if reported else "Gap" not in caplog.text
    assert "Without kinds=account" in caplog.text


def test_a_cursor_that_is_too_old_is_named(tmp_path):
    def refuse(connection, request):
        return connection.respond(400, '{"error": "CursorTooOld"}')

    with jetstream(None, process_request=refuse) as url, pytest.raises(InputError, match="Delete"):
        next(follow_jetstream(url, tmp_path / "cursor"))
