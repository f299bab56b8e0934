"""Waits on loopback for the browser to come back from the consent page."""

import hmac
import queue
import secrets
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from pensieve.client.workspace.failures import NotConnectedError
from pensieve.core.paths import HOST

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Pensieve</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<main style="font: 16px/1.5 system-ui; max-width: 30em; margin: 20vh auto; padding: 0 1em">
<h1>%s</h1><p>Close this tab, and go back to the terminal.</p></main></html>"""


class Callback:
    def __init__(self) -> None:
        self.state = secrets.token_urlsafe(24)
        self._answers: queue.Queue[dict[str, str]] = queue.Queue()
        read, deliver = self._read, self._answers.put

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                heading = _heading(answer := read(self.path))
                page = (_PAGE % heading).encode()
                self.send_response(400 if answer is None else 200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Content-Length", str(len(page)))
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(page)
                # Only now, since the command may exit at once.
                if answer:
                    deliver(answer)

            def log_message(self, *_: object) -> None:
                """The request's line has the code in it."""

        self._server = socketserver.ThreadingTCPServer((HOST, 0), Handler)
        self._server.daemon_threads = True
        self.uri = f"http://{HOST}:{self._server.server_address[1]}/callback"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def offer(self, url: str) -> bool:
        """Take the address that a browser elsewhere was sent to, and tell whether it is the one."""
        if answer := self._read(url):
            self._answers.put(answer)
        return bool(answer)

    def _read(self, url: str) -> dict[str, str] | None:
        """Any web page can send a browser here, but none knows our state."""
        try:
            answer = dict(parse_qsl(urlsplit(url.strip()).query))
        except ValueError:
            return None
        is_ours = hmac.compare_digest(answer.get("state", "").encode(), self.state.encode())
        return answer if is_ours else None

    def code(self, seconds: float) -> str:
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            raise NotConnectedError(
                "Nobody answered in the browser. Run: pensieve connect"
            ) from None
        if "code" in answer:
            return answer["code"]
        if answer.get("error") == "access_denied":
            raise NotConnectedError("The request was refused in the browser, so nothing was saved.")
        why = answer.get("error_description") or answer.get("error", "it gave no reason")
        raise NotConnectedError(f"The server did not allow the connection: {why[:300]}")


def _heading(answer: dict[str, str] | None) -> str:
    if answer is None:
        return "This is not the answer that Pensieve is waiting for"
    return "Allowed" if "code" in answer else "Not connected"
