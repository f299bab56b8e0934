"""A proxy on loopback that refuses requests and drops connections, and counts what passes."""

import socket
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from threading import Lock, Thread
from typing import NamedTuple

FAULTS = ("429", "500", "cut request", "cut answer", "lose answer")
_CHUNK_BYTES = 256 * 1024


class Request(NamedTuple):
    method: str
    path: str
    body: bytes
    """A POST's. Others are streamed."""


def one_in(count):
    """Each fault in its turn, so that a short run meets them all."""
    turns = cycle([each for fault in FAULTS for each in (*[None] * (count - 1), fault)])
    return lambda _: next(turns)


class FaultyProxy(ThreadingHTTPServer):
    """`decide` is given each request, and names its fault or none. Host goes on as it came."""

    request_queue_size = 128

    def __init__(self, port=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target_port, self.url = port, f"http://127.0.0.1:{self.server_port}"
        self.decide, self.rewrite, self.retry_after = lambda _: None, None, "1"
        self.counts, self.requests, self.lock = Counter(), [], Lock()
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def count(self, name, amount=1):
        with self.lock:
            self.counts[name] += amount

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Both sides hang up on it all the time."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length) if self.command == "POST" else b""
        request = Request(self.command, self.path, body)
        with self.server.lock:
            fault = self.server.decide(request)
            self.server.requests.append(request._replace(body=body[:200]))
        if fault:
            self.server.count(fault)
        if fault in ("429", "500"):
            self._pump(self.rfile, lambda _: None, length - len(body), "refused bytes")
            self.send_response(int(fault))
            if fault == "429":
                self.send_header("Retry-After", self.server.retry_after)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        with closing(HTTPConnection("127.0.0.1", self.server.target_port)) as upstream:
            try:
                is_whole = self._forward(upstream, request, length, fault)
            except (OSError, HTTPException):
                is_whole = False
        if not is_whole:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay

    def _forward(self, upstream, request, length, fault):
        upstream.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            if name.lower() != "expect":
                upstream.putheader(name, value)
        length //= 2 if fault == "cut request" else 1
        upstream.endheaders(request.body[:length])
        self.server.count("bytes up", len(request.body[:length]))
        self._pump(self.rfile, upstream.send, length - len(request.body), "bytes up")
        if fault == "cut request":
            return False
        answer = upstream.getresponse()
        if fault == "lose answer":
            return False
        content, size = None, int(answer.getheader("Content-Length", 0))
        if self.command != "HEAD" and (self.server.rewrite or answer.chunked):
            content = answer.read()
            content = self.server.rewrite(request, content) if self.server.rewrite else content
            size = len(content)
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        sent = size // 2 if fault == "cut answer" else size
        if content is None:
            self._pump(answer, self.wfile.write, sent, "bytes down")
        else:
            self.wfile.write(content[:sent])
        return fault != "cut answer"

    def _pump(self, source, write, size, counter):
        while size > 0 and (chunk := source.read(min(size, _CHUNK_BYTES))):
            write(chunk)
            size -= len(chunk)
            self.server.count(counter, len(chunk))

    def log_message(self, *_):
        pass
