"""A model on loopback that answers from a script, and knows what it has billed."""

import importlib
import itertools
import json
import threading
import traceback
from collections import Counter
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Protocol


@dataclass(frozen=True)
class Call:
    name: str
    # A string is the input of a free-form tool.
    arguments: dict | str
    namespace: str | None = None


@dataclass(frozen=True)
class Usage:
    """The parts do not overlap: where an API counts cached tokens as input, its dialect adds."""

    input: int = 0
    output: int = 0
    cache_read: int = 0


@dataclass(frozen=True)
class Reply:
    text: str = ""
    call: Call | None = None
    usage: Usage = field(default_factory=Usage)
    # Unique within a run, for making ids.
    number: int = 0


@dataclass(frozen=True)
class Request:
    path: str
    body: dict
    # The text sent in the person's role, oldest first, without tool results.
    user_texts: list[str]
    has_tools: bool


class Dialect(Protocol):
    def read(self, path: str, body: dict) -> Request | dict | None:
        """A request for the model; else a JSON answer to send as it is, or None for a 404."""

    def write(self, request: Request, reply: Reply) -> tuple[str, str]:
        """The content type and the body of the response."""


def event_stream(events, *, named=False):
    """Server-sent events, as `Dialect.write` returns them. Strings go out unquoted."""
    return "text/event-stream", "".join(
        (f"event: {event['type']}\n" if named else "")
        + f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
        for event in events
    )


@dataclass
class Part:
    """The replies to one prompt, as (text, call) pairs, and what they have cost."""

    replies: object
    tokens: Counter = field(default_factory=Counter)
    is_finished: bool = False


class Model:
    def __init__(self, dialect, log):
        self.dialect = importlib.import_module(f"rig.dialects.{dialect}")
        self.log = log
        self.requests = []
        # Given a request, the text to answer it with if it is no part of the script.
        self.aside = lambda request: None
        self._parts = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def expect(self, prompt, replies):
        """Answers requests whose latest known prompt is this one. None claims every request."""
        self._parts[prompt] = Part(iter(replies))
        return self._parts[prompt]

    def forget(self):
        self._parts.clear()

    def respond(self, path, body):
        with self._lock:
            with self.log.open("a") as log:
                print(json.dumps({"path": path, "body": body}), file=log)
            request = self.dialect.read(path, body)
            if isinstance(request, Request):
                self.requests.append(request)
                return self.dialect.write(request, self._reply(request))
            return None if request is None else ("application/json", json.dumps(request))

    def _reply(self, request):
        number = next(self._numbers)
        part = self._parts.get(None)
        if part is None:
            if (text := self.aside(request)) is not None:
                return Reply(text, number=number)
            part = self._part_for(request)
        text, call = next(part.replies)
        usage = Usage(input=1000 + 7 * number, output=20 + number, cache_read=300 + 3 * number)
        part.tokens.update(asdict(usage))
        part.is_finished = call is None
        return Reply(text, call, usage, number)

    def _part_for(self, request):
        for text in reversed(request.user_texts):
            for prompt, part in self._parts.items():
                if prompt in text:
                    return part
        raise LookupError("the request holds no prompt of the script")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        try:
            response = self.server.model.respond(self.path, json.loads(sent or "{}"))
        except Exception:
            traceback.print_exc()
            # Clients retry a 500 for minutes.
            self.send_error(400, "Off the script")
            return
        if response is None:
            self.send_error(404)
            return
        content_type, body = response[0], response[1].encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
