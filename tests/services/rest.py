"""A JSON service on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Service:
    """`answer(method, path, parameters)` returns a status and a body."""

    tls = None
    """Set to stand in for HTTPS hosts, for a client that is given this as its proxy."""

    def __init__(self):
        self.requests, self.refusal = [], None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def asked(self):
        return sorted({f"{method} {path}" for method, path, _ in self.requests})


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        service, url = self.server.service, urlsplit(self.path)
        sent = self._body().decode()
        parameters = dict(parse_qsl(url.query))
        parameters |= json.loads(sent) if sent.startswith("{") else dict(parse_qsl(sent))
        service.requests.append((self.command, url.path, parameters))
        status, answer = service.refusal or service.answer(self.command, url.path, parameters)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.service.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def log_message(self, *_):
        pass
