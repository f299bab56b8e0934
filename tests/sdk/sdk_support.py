"""A stand-in for a workspace's server, and the real type checkers."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import ROOT, need

_NPM = ROOT / "scripts/vendor/node_modules"


def spec(name, methods=(), types=None, description="", id=None):
    blank = {"description": "", "params": {"type": "object"}, "result": {}}
    return {
        "toolId": id or f"id-{name}",
        "service": {"name": name, "description": description},
        "methods": [blank | each for each in methods],
        "types": types or {},
    }


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


class FakeWorkspace:
    """It serves any specs, and echoes calls. `replies` go first, as (status, headers, body)."""

    def __init__(self):
        self.specs, self.replies, self.requests = [], [], []
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                fake.requests.append((self.path, self.headers, body))
                status, headers, answer = (
                    fake.replies.pop(0)
                    if fake.replies
                    else (200, {}, fake.answer(self.headers, body))
                )
                content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, headers, body):
        request, agent = json.loads(body or "{}"), headers.get("Authorization", "").split()[-1:]
        results = {
            "agent.whoami": {"agentId": f"agent-{''.join(agent)[:1]}", "name": "robot"},
            "agent.sdk.specs": {"specs": self.specs},
        }
        result = results.get(request.get("method"), request.get("params"))
        return {"jsonrpc": "2.0", "id": 1, "result": result}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def passes(command, folder):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]


def _from_npm(program):
    need(str(path := _NPM / program))
    return path


def tsc(folder, *arguments):
    passes([_from_npm("typescript/bin/tsc"), "--strict", "--noEmit", *arguments], folder)


def mypy(folder, *arguments):
    passes([sys.executable, "-m", "mypy", "--strict", "--cache-dir=/dev/null", *arguments], folder)


def pyright(folder, *arguments):
    passes([_from_npm("pyright/index.js"), "--pythonpath", sys.executable, *arguments], folder)
