"""Routes that move a whole table in or out. The rest of Tables is a service, as agents have it."""

import json
import logging
import queue
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from pensieve.core.errors import InvalidRequestError, PensieveError, TooLargeError
from pensieve.server.api.errors import error_response, internal_error
from pensieve.server.guard import Asker
from pensieve.workspace.tables.store import Tables
from pensieve.workspace.tables.transfer.options import (
    ExportParams,
    ImportOptions,
    ImportResult,
    Progress,
)

MOST_IMPORT_BYTES = 1_000_000_000

_LINES = "application/x-ndjson"
_log = logging.getLogger(__name__)

Work = Callable[[Callable[[Progress], None]], ImportResult]


def table_routes(tables: Tables) -> APIRouter:
    routes = APIRouter(prefix="/workspace", tags=["workspace"])

    @routes.post(
        "/imports", response_model=ImportResult, responses={200: {"content": {_LINES: {}}}}
    )
    async def import_table(
        request: Request, asker: Asker, options: Annotated[ImportOptions, Query()]
    ) -> ImportResult | Response:
        """The body is a CSV file or a workbook. All of it is stored, or none."""
        await run_in_threadpool(lambda: tables.imports.target(asker, options))
        folder = await _received(request)

        def work(report: Callable[[Progress], None]) -> ImportResult:
            with folder:
                return tables.imports.run(asker, options, Path(folder.name), report)

        if options.progress:
            return StreamingResponse(_reported(work), media_type=_LINES)
        return await run_in_threadpool(work, lambda _: None)

    @routes.post("/exports", response_class=StreamingResponse)
    def export_table(asker: Asker, params: ExportParams) -> Response:
        """The records that match, in order, as a file."""
        export = tables.export(asker, params)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(export.filename)}",
            "Pensieve-Record-Count": str(export.record_count),
        }
        return StreamingResponse(export.content, headers=headers, media_type=export.media_type)

    return routes


async def _received(request: Request) -> TemporaryDirectory[str]:
    too_large = TooLargeError(f"A file to import may have {MOST_IMPORT_BYTES // 10**6:,} MB.")
    if int(request.headers.get("content-length", 0)) > MOST_IMPORT_BYTES:
        raise too_large
    folder, size = TemporaryDirectory(prefix="pensieve-import-"), 0
    try:
        async with await anyio.open_file(Path(folder.name, "upload"), "wb") as file:
            async for chunk in request.stream():
                if (size := size + await file.write(chunk)) > MOST_IMPORT_BYTES:
                    raise too_large
    except BaseException as error:
        folder.cleanup()
        if isinstance(error, ClientDisconnect):
            raise InvalidRequestError("The upload was cut off.") from None
        raise
    return folder


async def _reported(work: Work) -> AsyncIterator[bytes]:
    """A caller that goes away gives the import up."""
    lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    has_left = threading.Event()

    def report(progress: Progress) -> None:
        if has_left.is_set():
            raise InvalidRequestError("The import was given up.")
        lines.put(json.dumps({"progress": progress.model_dump()}).encode())

    def run() -> None:
        try:
            lines.put(json.dumps({"result": work(report).model_dump(mode="json")}).encode())
        except PensieveError as error:
            lines.put(bytes(error_response(error.status, error.code, str(error)).body))
        except Exception as error:
            _log.exception("An import failed.")
            lines.put(bytes(internal_error(error).body))
        lines.put(None)

    threading.Thread(target=run, daemon=True).start()
    try:
        while line := await anyio.to_thread.run_sync(lines.get, abandon_on_cancel=True):
            yield line + b"\n"
    finally:
        has_left.set()
