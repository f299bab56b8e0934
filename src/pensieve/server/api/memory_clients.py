"""The wiki's routes as existing clients expect them: beside `/mcp`, with errors in plain text."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from pensieve.app.commons import Commons
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.memory.recall.records import PageHit, Question, Recollection
from pensieve.memory.records import Graph, Page, Revision, Stats, Written
from pensieve.server.api.errors import Failure, problems_of
from pensieve.server.api.memory_common import Declared, EditPage, WritePage
from pensieve.server.guard import Asker

_FAILURES: dict[int | str, dict[str, Any]] = {
    "default": {
        "model": Failure,
        "description": "The request failed. It is JSON if the guard refused it, and else text.",
        "content": {"text/plain": {"schema": {"type": "string"}}},
    }
}


class _PlainErrors(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def plainly(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                return _refusal(422, problems_of(error))
            except HTTPException as error:
                is_unparsed = error.status_code == 400
                return _refusal(422 if is_unparsed else error.status_code, f"{error.detail}.")
            except PensieveError as error:
                is_invalid = isinstance(error, InvalidRequestError)
                return _refusal(422 if is_invalid else error.status, str(error))

        return plainly


def _refusal(status: int, message: str) -> Response:
    headers = {"X-Content-Type-Options": "nosniff"}
    return PlainTextResponse(message.encode(errors="replace"), status, headers)


def memory_client_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(
        prefix="/api", tags=["memory clients"], route_class=_PlainErrors, responses=_FAILURES
    )
    memory = commons.memory

    @routes.get("/pages/{title:anything}")
    def get_page(asker: Asker, title: str, section: str | None = None, visit: bool = True) -> Page:
        """Read a page."""
        return memory.reader(asker).read(title, section, visit=visit)

    @routes.put("/pages/{title:anything}")
    def put_page(asker: Asker, author: Declared, title: str, asked: WritePage) -> Written:
        """Create or replace a page. A stale `base_rev` gets 409."""
        writer = memory.writer(asker, author)
        return writer.write(title, asked.content, asked.summary, asked.base_rev)

    @routes.post("/pages/{title:anything}/edit")
    def post_edit(asker: Asker, author: Declared, title: str, asked: EditPage) -> Written:
        """Replace one piece of a page's text, or append to a section."""
        return memory.writer(asker, author).edit(title, asked.edit, asked.summary)

    @routes.get("/recall")
    def get_recall(
        asker: Asker,
        q: str = "",
        keywords: Annotated[
            list[str] | None, Query(description="Repeated, or with commas.")
        ] = None,
        budget: int | None = None,
        type: str | None = None,
        scope: str | None = None,
        cwd: str | None = None,
    ) -> Recollection:
        """Return the passages that best answer a question, within a budget of tokens."""
        words = tuple(word for each in keywords or () for word in each.split(","))
        recalled = memory.reader(asker).recall(Question(q, words, budget, type))
        return commons.citations.marked(recalled, asker, scope, cwd)

    @routes.get("/search")
    def get_search(
        asker: Asker, q: str = "", limit: int | None = None, type: str | None = None
    ) -> list[PageHit]:
        """Find pages. An empty query lists the latest."""
        return memory.reader(asker).search(q, limit, type)

    @routes.get("/graph")
    def get_graph(asker: Asker, limit: int = 5000) -> Graph:
        """Return the pages and their links, the most linked first."""
        return memory.reader(asker).graph(limit=limit)

    @routes.get("/history")
    def get_history(
        asker: Asker,
        title: str | None = None,
        agent: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Revision]:
        """List revisions, the latest first."""
        return memory.reader(asker).history(title, author=agent, before=before, limit=limit)

    @routes.get("/stats")
    def get_stats(asker: Asker) -> Stats:
        """Count pages, links and revisions."""
        return memory.reader(asker).stats()

    return routes
