"""Where signed URLs lead. They take no token: the signature is the right."""

import re
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing

import anyio
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from pensieve.blobs.store import CHUNK_BYTES
from pensieve.core.errors import InvalidRequestError
from pensieve.server.api.errors import error_response
from pensieve.workspace.drive.content import presentation
from pensieve.workspace.drive.drive import Drive

_SILENT_SECONDS = 60
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")
INERT = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-store",
}


def blob_routes(drive: Drive) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.api_route("/blobs/{version_id}", methods=["GET", "HEAD"])
    def get(request: Request, version_id: str, expires: str = "", signature: str = "") -> Response:
        drive.links.verify("GET", version_id, expires, signature)
        file = drive.version(version_id)
        asked = _asked_range(request.headers.get("range", ""), file.size)
        if asked is not None and not asked:
            whole = {"Content-Range": f"bytes */{file.size}"}
            return error_response(416, "bad_range", "The range lies outside the file.", whole)
        sent, shown = asked or range(file.size), presentation(file.name, file.content_type)
        headers = INERT | {
            "Content-Type": shown.content_type,
            "Content-Disposition": shown.disposition,
            "Content-Length": str(len(sent)),
            "Accept-Ranges": "bytes",
            "ETag": f'"{file.checksum}"',
        }
        if asked:
            headers["Content-Range"] = f"bytes {sent.start}-{sent.stop - 1}/{file.size}"
        chunks = drive.stream(file, sent.start, sent.stop if request.method == "GET" else 0)
        # Read before answering, so that a store's failure is an error and not a short body.
        first = next(chunks, b"")
        return StreamingResponse(_sending(first, chunks), 206 if asked else 200, headers)

    @routes.put("/blobs/{version_id}/{part}")
    async def put(
        request: Request, version_id: str, part: str, expires: str = "", signature: str = ""
    ) -> Response:
        def receive() -> None:
            drive.links.verify("PUT", f"{version_id}/{part}", expires, signature)
            drive.uploads.receive(version_id, int(part), _body(request))

        await run_in_threadpool(receive)
        return Response()

    return routes


def _asked_range(header: str, size: int) -> range | None:
    """None where the whole file is to be sent, as it may be for several ranges."""
    if not (match := _RANGE.fullmatch(header)) or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    return range(int(first), min(size, int(last) + 1) if last else size)


async def _sending(first: bytes, rest: Generator[bytes]) -> AsyncIterator[bytes]:
    with closing(rest):
        chunk = first
        while chunk:
            yield chunk
            chunk = await run_in_threadpool(next, rest, b"")


def _body(request: Request) -> Iterator[bytes]:
    """Hand a request's body to the thread that stores it, a megabyte at a time."""
    pieces = request.stream()

    async def gather() -> bytes:
        gathered, size = [], 0
        try:
            while size < CHUNK_BYTES:
                with anyio.fail_after(_SILENT_SECONDS):
                    if not (piece := await anext(pieces, b"")):
                        break
                gathered.append(piece)
                size += len(piece)
        except (ClientDisconnect, TimeoutError):
            raise InvalidRequestError("The upload was cut off. Send it again.") from None
        return b"".join(gathered)

    return iter(lambda: anyio.from_thread.run(gather), b"")
