"""A chat server on loopback, and short ways to work the queue."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pensieve.app.views import Caller

from chat import Chat
from support import eventually

ALL = Caller("all")


def session(home, prompt="Fix the cart", day=2, **options):
    return Chat(home, when=f"2026-03-{day:02}T12:00:00", **options).turn(prompt).save()


def pending(app, caller=ALL, limit=5):
    return app.inner.work.desk.pending(caller, limit)


def answer(app, text):
    return app.inner.work.desk.submit(pending(app).jobs[0].id, text, ALL)


def settled(app):
    return eventually(lambda: (now := app.inner.work.status()) and not now.busy and now)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body)
        server.released.wait(30)
        if server.key and self.headers.get("Authorization") != f"Bearer {server.key}":
            self._send(401, {"error": f"Bad key: {self.headers.get('Authorization')}"})
        elif server.status != 200:
            self._send(server.status, {"error": {"message": "Out of order"}})
        else:
            self._send(200, {"choices": [{"message": {"content": server.text}}]})

    def _send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


class FakeChat(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.requests = ["text-embed", "talker"], []
        self.key, self.status, self.text = "", 200, "The cart was mended."
        self.released = threading.Event()
        self.released.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *arguments):
        """A client that has given up is part of some tests."""

    def __exit__(self, *arguments):
        self.released.set()
        self.shutdown()
        self.server_close()
