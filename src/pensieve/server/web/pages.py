"""Serves the app's own files. They hold no data, so they need no token."""

import mimetypes
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from pensieve.server.api.errors import error_response
from pensieve.threads.page import style_digest

STATIC = Path(__file__).with_name("static")
VIEWS = ("", "threads", "search", "sessions", "settings", "setup")
_ON_DEMAND = ("syntax.js",)

# Windows takes these from its registry, where scripts are often plain text.
for _type, _extension in (
    ("text/javascript", ".js"),
    ("text/css", ".css"),
    ("image/svg+xml", ".svg"),
    ("application/manifest+json", ".webmanifest"),
):
    mimetypes.add_type(_type, _extension)


def content_policy() -> str:
    """With Trusted Types and no policy, the browser refuses to parse any string as markup."""
    return "; ".join(
        [
            "default-src 'none'",
            *(f"{kind}-src 'self'" for kind in ("script", "connect", "img", "manifest")),
            # A thread's page is previewed in a frame, which inherits this policy.
            f"style-src 'self' 'sha256-{style_digest()}'",
            "frame-src blob:",
            *(f"{name} 'none'" for name in ("base-uri", "form-action", "frame-ancestors")),
            "require-trusted-types-for 'script'",
            "trusted-types 'none'",
        ]
    )


class Pages:
    def __init__(self) -> None:
        self._files = StaticFiles(directory=STATIC)
        self._headers = {
            "Content-Security-Policy": content_policy(),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
            "Cache-Control": "no-cache",
        }

    def wants(self, scope: Scope) -> bool:
        first = scope["path"].split("/")[1:2]
        if scope["method"] not in ("GET", "HEAD") or not first:
            return False
        is_visit = first[0] != "api" and Headers(scope=scope).get("sec-fetch-mode") == "navigate"
        return first[0] in (*VIEWS, "static") or is_visit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        first, *rest = scope["path"].split("/")[1:]
        if first != "static":
            response: Response = HTMLResponse(_shell(), 200 if first in VIEWS else 404)
        else:
            response = await self._file("/".join(rest), scope)
        await response(scope, receive, with_headers)

    async def _file(self, path: str, scope: Scope) -> Response:
        try:
            return await self._files.get_response(path, scope)
        except HTTPException:
            return error_response(404, "not_found", "There is no such file.")


def _shell() -> str:
    """Name every module up front, or the browser would find them one level of imports at a time."""
    modules = sorted(each for each in STATIC.rglob("*.js") if each.name not in _ON_DEMAND)
    links = (
        f'<link rel="modulepreload" href="/static/{each.relative_to(STATIC).as_posix()}">'
        for each in modules
        if each.name != "theme.js"
    )
    page = (STATIC / "index.html").read_text(encoding="utf-8")
    return page.replace("<!-- modules -->", "\n".join(links))
