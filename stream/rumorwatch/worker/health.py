"""The worker's only web pages: /metrics, /healthz and /readyz."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rumornet.errors import UserError

Check = Callable[[], str | None]
"""Returns what is wrong, or None."""


class Pulses:
    """When each of the worker's loops last got something done."""

    def __init__(self) -> None:
        self._last: dict[str, float] = {}

    def beat(self, activity: str) -> None:
        self._last[activity] = time.monotonic()

    def rest(self, activity: str) -> None:
        """There is nothing for it to do."""
        self._last.pop(activity, None)

    def silence(self, activity: str | None = None) -> tuple[float, str]:
        """The seconds since that activity's last beat, or the longest of any, and its name."""
        now, last = time.monotonic(), self._last.copy()
        waits = [(now - at, name) for name, at in last.items() if activity in (None, name)]
        return max(waits, default=(0.0, ""))


@contextmanager
def serve_health(host: str, port: int, unhealthy: Check, unready: Check) -> Iterator[None]:
    checks = {"/healthz": unhealthy, "/readyz": unready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(HTTPStatus.OK, generate_latest(), CONTENT_TYPE_LATEST)
            elif path not in checks:
                self._reply(HTTPStatus.NOT_FOUND, b"not found\n")
            elif problem := checks[path]():
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, f"{problem}\n".encode())
            else:
                self._reply(HTTPStatus.OK, b"ok\n")

        def _reply(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Probes would fill the log."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise UserError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from error
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
