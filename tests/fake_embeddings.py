"""An OpenAI-compatible embeddings server on loopback, whose vectors are bags of words.

with FakeEmbeddings({"automobile": "car"}) as server:
    model = resolve(server.url, "fake")
"""

import json
import random
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


class FakeEmbeddings:
    def __init__(self, synonyms=None, *, width=256, key=""):
        self.synonyms = dict(synonyms or {})
        """From a lower-case word to the word that it counts as."""
        self.width, self.key = width, key
        self.longest = None
        """A text with more characters is refused, the way llama.cpp does."""
        self.requests = []
        """The body of every request, as it arrives."""
        self.texts = []
        """Every text that got a vector."""
        self.is_waiting = threading.Event()
        """Set once a request is being held."""
        self._failures, self._lock = [], threading.Lock()
        self._open = threading.Event()
        self._open.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def hold(self):
        """Requests wait until `release`."""
        self.is_waiting.clear()
        self._open.clear()

    def release(self):
        self._open.set()

    @contextmanager
    def held(self):
        self.hold()
        try:
            yield
        finally:
            self.release()

    def fail(self, status=500, body=None, *, times=None, retry_after="0"):
        """Answer so `times` times, or until `recover`. Status 0 drops the connection."""
        body = _error("Something broke.") if body is None else body
        with self._lock:
            self._failures.append([times, (status, body, {"Retry-After": retry_after})])

    def recover(self):
        with self._lock:
            self._failures.clear()

    def vector(self, text):
        """Not of unit length, as with some real servers."""
        total = np.zeros(self.width)
        for word in map(str.lower, _WORD.findall(text) or [text]):
            seed = random.Random(self.synonyms.get(word, word)).getrandbits(64)
            total += np.random.default_rng(seed).standard_normal(self.width)
        return total

    def answer(self, path, authorization, body):
        self.requests.append(body)
        if not self._open.is_set():
            self.is_waiting.set()
            self._open.wait()
        if failure := self._next_failure():
            return failure
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        if path.partition("?")[0] != "/v1/embeddings":
            return 404, "404 page not found", {}
        if self.key and authorization != f"Bearer {self.key}":
            return 401, _error(f"Incorrect API key provided: {authorization}"), {}
        if not 0 < len(texts) <= 2048 or "" in texts:
            return 400, _error("'input' is invalid."), {}
        if self.longest and max(map(len, texts)) > self.longest:
            return 500, _error("input is too large to process"), {}
        self.texts.extend(texts)
        rows = [
            {"object": "embedding", "index": index, "embedding": self.vector(text).tolist()}
            for index, text in enumerate(texts)
        ]
        # Only `index` says which text a row is for.
        return 200, {"object": "list", "model": body.get("model"), "data": rows[::-1]}, {}

    def _next_failure(self):
        with self._lock:
            if not self._failures:
                return None
            times, failure = self._failures[0]
            if times == 1:
                del self._failures[0]
            elif times:
                self._failures[0][0] -= 1
            return failure


def _error(message):
    return {"error": {"message": message, "type": "error", "param": None, "code": None}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        authorization = self.headers["Authorization"]
        status, body, headers = self.server.fake.answer(self.path, authorization, asked)
        if not status:
            return
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
