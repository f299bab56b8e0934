"""Serves the app's own files. They hold no data, so they need no token."""

import hashlib
import posixpath
import re
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

from pensieve.server.api.errors import error_response
from pensieve.threads.page import style_digest

STATIC = Path(__file__).with_name("static")
VIEWS = ("", *"threads people map insights search sessions settings setup".split())
VIEWS += ("memory", "workspace", "evidence", "account", "consent", "join")
_IMPORT = re.compile(rb'^(?:import|export|})[^;"]*"(\.[^"]+\.js)";', re.MULTILINE)
# Not from `mimetypes`, which on Windows often takes a script for plain text.
_TYPES = {
    "html": "text/html",
    "js": "text/javascript",
    "css": "text/css",
    "txt": "text/plain",
    "svg": "image/svg+xml",
    "png": "image/png",
    "webmanifest": "application/manifest+json",
}


def content_policy() -> str:
    """With Trusted Types and no policy, the browser refuses to parse any string as markup."""
    return "; ".join(
        [
            "default-src 'none'",
            *(f"{kind}-src 'self'" for kind in ("script", "connect", "img", "manifest")),
            # A thread's page is previewed in a frame, which inherits this policy.
            f"style-src 'self' 'sha256-{style_digest()}'",
            "frame-src blob:",
            "frame-ancestors 'self'",
            *(f"{name} 'none'" for name in ("base-uri", "form-action")),
            "require-trusted-types-for 'script'",
            "trusted-types 'none'",
        ]
    )


class Pages:
    def __init__(self, *, is_team: bool = False) -> None:
        self._server = "team" if is_team else "personal"
        self._files: dict[str, bytes] = {}
        self._edition = ""
        self._headers = {
            "Content-Security-Policy": content_policy(),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
        }

    def answer(self, scope: Scope) -> Response | None:
        """None leaves the request to the API."""
        first, _, rest = scope["path"].removeprefix("/").partition("/")
        if scope["method"] not in ("GET", "HEAD") or first == "api":
            return None
        if first == "static":
            return self._file(rest)
        if first in VIEWS or Headers(scope=scope).get("sec-fetch-mode") == "navigate":
            headers = self._headers | {"Cache-Control": "no-cache"}
            if first == "consent":
                policy = content_policy().replace("ancestors 'self'", "ancestors 'none'")
                headers |= {"Content-Security-Policy": policy, "X-Frame-Options": "DENY"}
            return HTMLResponse(self._shell(), 200 if first in VIEWS else 404, headers)
        return None

    def _file(self, path: str) -> Response:
        """Under its edition a file never changes, so a second visit asks for none of them."""
        if not self._files:
            self._read()
        name = path.removeprefix(f"{self._edition}/")
        if name not in self._files:
            return error_response(404, "not_found", "There is no such file.")
        caching = "no-cache" if name == path else "max-age=31536000, immutable"
        headers = self._headers | {"Cache-Control": caching}
        return Response(self._files[name], 200, headers, _TYPES[name.rpartition(".")[2]])

    def _shell(self) -> str:
        """Name the modules up front, or the browser would find one level of imports at a time."""
        self._read()
        modules = self._needed_at_once()
        links = (f'<link rel="modulepreload" href="/static/EDITION/{name}">' for name in modules)
        page = self._files["index.html"].decode().replace("<!-- modules -->", "\n".join(links))
        return page.replace("EDITION", self._edition).replace("SERVER", self._server)

    def _needed_at_once(self) -> list[str]:
        """What `main.js` leads to, short of an `import()`."""
        names = ["main.js"]
        for name in names:
            for target in _IMPORT.findall(self._files.get(name, b"")):
                found = posixpath.normpath(posixpath.join(name, "..", target.decode()))
                if found not in names:
                    names.append(found)
        return names

    def _read(self) -> None:
        paths = sorted(each for each in STATIC.rglob("*") if each.suffix[1:] in _TYPES)
        self._files = {each.relative_to(STATIC).as_posix(): each.read_bytes() for each in paths}
        self._edition = hashlib.sha256(b"\0".join(self._files.values())).hexdigest()[:12]
