"""A made-up encoder that loads in an instant, and a hub on loopback that serves it."""

import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
import transformers

from rumorwatch.local.ports import LOOPBACK

NAME = "made-up/tiny"
WORDS = ["ferry", "sunk", "?", "lindow"]


def save_tiny(folder, seed=0):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer(vocab={t: n for n, t in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    # Weights this large make attention matter, so that a leak between texts would show.
    config = transformers.BertConfig(
        vocab_size=len(tokens), num_hidden_layers=3, initializer_range=0.2, **sizes
    )
    torch.manual_seed(seed)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.commits, self.asked = {}, []
        self.silent_on = None
        """It accepts a request that has this in it, and never answers."""
        self.seconds_for_weights = 0
        self.closing = threading.Event()

    def commit(self, folder):
        """It becomes `main`."""
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        sha = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.commits[sha] = self.commits["main"] = sha, files
        return sha


@contextmanager
def running_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(request := f"{self.command} {path}")
        if hub.silent_on and all(part in request for part in hub.silent_on.split()):
            hub.closing.wait()
            return self._reply(410)
        listing = path.startswith("/api/")
        revision, name = (path.split("/")[-1], "") if listing else path.split("/")[-2:]
        if NAME not in path:
            return self._reply(404, {"X-Error-Code": "RepoNotFound"})
        if revision not in hub.commits:
            return self._reply(404, {"X-Error-Code": "RevisionNotFound"})
        sha, files = hub.commits[revision]
        if listing:
            info = {"id": NAME, "sha": sha, "siblings": [{"rfilename": name} for name in files]}
            return self._reply(200, body=json.dumps(info).encode())
        headers = {"X-Repo-Commit": sha, "ETag": hashlib.sha256(files[name]).hexdigest()}
        return self._reply(200, headers, files[name], hub.seconds_for_weights * ("model" in name))

    do_HEAD = do_GET

    def _reply(self, status, headers=None, body=b"", seconds=0):
        self.send_response(status)
        for header in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        for tenth in range(10 if self.command == "GET" and body else 0):
            time.sleep(seconds / 10)
            self.wfile.write(body[len(body) * tenth // 10 : len(body) * (tenth + 1) // 10])

    def log_message(self, *_):
        pass
