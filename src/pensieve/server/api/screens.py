"""Routes shaped for the web app's screens."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

import anyio
import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from pensieve.app.about import About, Edition
from pensieve.app.application import Application
from pensieve.app.feedback import USER, Kind, Reports
from pensieve.app.inventory import Holdings
from pensieve.app.releases import Release
from pensieve.core.access import Right
from pensieve.core.settings import Settings
from pensieve.server.guard import STILL_ADMITTED, Asker

_TICK_SECONDS = 0.2
_TICKS_BETWEEN_BEATS = 25
"""An unchanged pulse is sent again this often, so that a page can tell a frozen daemon."""


class SwitchRequest(BaseModel):
    source: str
    on: bool


class FileTypeRequest(BaseModel):
    extension: str
    index: Literal["content", "name", "off"]


class FeedbackRequest(BaseModel):
    text: str
    kind: Kind = "bug"


def screen_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["app"])

    @routes.get("/events", response_class=StreamingResponse)
    def events(request: Request) -> StreamingResponse:
        """Server-sent events: what is under way, and a mark for each thing that can change."""

        async def pulses() -> AsyncIterator[bytes]:
            last, ticks = None, 0
            is_admitted = request.scope[STILL_ADMITTED]
            while not application.is_stopping and await anyio.to_thread.run_sync(is_admitted):
                pulse, ticks = await anyio.to_thread.run_sync(application.monitor.pulse), ticks + 1
                if pulse != last or ticks % _TICKS_BETWEEN_BEATS == 0:
                    last = pulse
                    yield b"data: %b\n\n" % msgspec.json.encode(pulse)
                await anyio.sleep(_TICK_SECONDS)

        return StreamingResponse(pulses(), media_type="text/event-stream")

    @routes.get("/board")
    def board(
        after: Annotated[str, Query(description="The `mark` of an earlier answer.")] = "",
    ) -> Response:
        """Return every thread's id in order, and a short record of those that have changed."""
        return Response(application.rows.after(after), media_type="application/json")

    @routes.post("/board/refresh", status_code=204)
    def refresh() -> None:
        """Read the transcripts, the checkouts and the pull requests again."""
        application.refresh_threads()

    @routes.get("/inventory")
    def inventory() -> Holdings:
        """List the agents, sources and file types, with their sizes."""
        return application.inventory.holdings()

    @routes.post("/source/switch", status_code=204)
    def switch(request: SwitchRequest) -> None:
        """Switch an agent, a repo, a folder or `repos/discover` on or off, with no wait."""
        application.management.switch(request.source, on=request.on)

    @routes.post("/file-type")
    def set_file_type(request: FileTypeRequest) -> Settings:
        """Choose how one type of file is indexed."""
        return application.management.set_file_type(request.extension, request.index)

    @routes.get("/about")
    def about(asker: Asker) -> About | Edition:
        """Give the version and, to an admin, every connection that it can make to a machine."""
        return application.about() if asker.may(Right.ADMIN) else Edition()

    @routes.post("/release/check")
    def check_release() -> Release:
        """Ask the repo that Pensieve came from for its newest release."""
        return application.releases.check()

    @routes.get("/feedback")
    def feedback() -> Reports:
        """List the reports kept on this machine, the newest first."""
        return application.feedback.reports()

    @routes.post("/feedback")
    def report(request: FeedbackRequest) -> Reports:
        """Keep a report. Nothing is sent."""
        return application.feedback.add(request.kind, request.text, USER)

    @routes.delete("/feedback/{id}")
    def delete_report(id: str) -> Reports:
        """Delete a report."""
        return application.feedback.delete(id)

    return routes
