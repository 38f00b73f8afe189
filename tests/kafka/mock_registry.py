"""A schema registry on loopback, with the answers that Confluent documents. Posts are made up."""

import json
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import fastavro

from rumorwatch.local.ports import LOOPBACK


def record_of(name, /, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


TEXT = ["null", "string"]
MOMENT = ["null", {"type": "long", "logicalType": "timestamp-millis"}]
EVENT = record_of("Event", id="string", parent_id=TEXT, kind=TEXT, created_at=MOMENT, text=TEXT)
CHECK = record_of("Check", cascade_id="string", label=TEXT)


def encoded(schema, value):
    fastavro.schemaless_writer(body := BytesIO(), schema, value)
    return body.getvalue()


def framed(schema_id, body):
    return b"\0" + schema_id.to_bytes(4) + body


class MockRegistry:
    def __init__(self):
        self.url, self.login, self.answers, self.asked = "", None, {}, []
        self.fault = None
        """A status and a body to give to every request, or "hang up"."""

    def register(self, schema, **more):
        schema_id = len(self.answers) + 1
        self.answers[f"/schemas/ids/{schema_id}"] = {"schema": json.dumps(schema), **more}
        return schema_id

    def writer(self, schema):
        schema_id = self.register(schema)
        return lambda value: framed(schema_id, encoded(schema, value))

    def answer(self, path, authorization):
        self.asked.append(path)
        if self.fault:
            return self.fault
        if self.login and authorization != f"Basic {b64encode(self.login.encode()).decode()}":
            return 401, {"error_code": 401, "message": f"Unauthorized: {authorization}"}
        if found := self.answers.get(path.partition("?")[0]):
            return 200, found
        codes = {"schemas": 40403, "subjects": 40401}
        return 404, {"error_code": codes.get(path.split("/")[1], 404), "message": "Not found"}


@contextmanager
def mock_registry(tls=None):
    registry = MockRegistry()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = registry.answer(self.path, self.headers["Authorization"])
            if answer != "hang up":
                self.send_response(answer[0])
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        registry.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()
