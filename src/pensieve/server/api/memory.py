"""Our own routes for the wiki."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from pensieve.app.commons import Commons
from pensieve.memory.errors import StaleRevisionError
from pensieve.memory.recall.records import PageHit, Question, Recollection
from pensieve.memory.records import (
    Batch,
    Graph,
    Listing,
    Order,
    Outcome,
    Overview,
    Page,
    PageFile,
    Purged,
    Renamed,
    Revision,
    Stats,
    Version,
    Written,
)
from pensieve.memory.remote.link import Connected
from pensieve.server.api.errors import Failure
from pensieve.server.api.memory_common import Declared, EditPage, WritePage
from pensieve.server.guard import Asker


class RenamePage(BaseModel):
    to: str
    base_rev: int | None = None


class RestorePage(BaseModel):
    rev: int | None = None


class PurgePages(BaseModel):
    title: str | None = None
    text: str | None = None
    dry_run: bool = False


class ImportPages(BaseModel):
    pages: list[PageFile]
    force: bool = False
    any_type: bool = False


class AskMemory(BaseModel):
    question: str
    keywords: tuple[str, ...] = ()
    budget: int | None = None
    type: str | None = None
    scope: str | None = None
    cwd: str | None = None


class ConnectMemory(BaseModel):
    url: str
    token: str


class Imported(BaseModel):
    outcomes: list[Outcome]


class Revisions(BaseModel):
    revisions: list[Revision]


class PageHits(BaseModel):
    hits: list[PageHit]


class StaleRevision(Failure):
    rev: int
    """The current one, or 0 if there is no such page."""


def memory_routes(commons: Commons) -> APIRouter:
    routes = APIRouter(prefix="/memory", tags=["memory"])
    _add_pages(routes, commons)
    _add_whole(routes, commons)
    return routes


def _add_pages(routes: APIRouter, commons: Commons) -> None:
    memory = commons.memory

    @routes.get("/pages")
    def list_pages(
        asker: Asker,
        type: str | None = None,
        prefix: str = "",
        order: Order = "updated",
        limit: int = 100,
        offset: int = 0,
        deleted: bool = False,
    ) -> Listing:
        """List pages, or those that were deleted."""
        return memory.reader(asker).pages(
            type=type, prefix=prefix, order=order, limit=limit, offset=offset, deleted=deleted
        )

    @routes.get("/pages/{title}/revisions/{rev}")
    def read_revision(asker: Asker, title: str, rev: int) -> Version:
        """Return one revision's text, and the text before it."""
        return memory.reader(asker).revision(title, rev)

    @routes.get("/pages/{title:anything}")
    def read_page(asker: Asker, title: str, section: str | None = None, visit: bool = True) -> Page:
        """Read a page, with its sections, links and backlinks."""
        return memory.reader(asker).read(title, section, visit=visit)

    @routes.put(
        "/pages/{title:anything}", response_model=Written, responses={409: {"model": StaleRevision}}
    )
    def write_page(
        asker: Asker, author: Declared, title: str, asked: WritePage
    ) -> Written | Response:
        """Create a page, or replace the revision `base_rev`."""
        writer = memory.writer(asker, author or asker.name)
        try:
            return writer.write(title, asked.content, asked.summary, asked.base_rev)
        except StaleRevisionError as error:
            failure = {"code": error.code, "message": str(error)}
            return JSONResponse({"error": failure, "rev": error.current}, error.status)

    @routes.post("/pages/{title:anything}/edit")
    def edit_page(asker: Asker, author: Declared, title: str, asked: EditPage) -> Written:
        """Replace one piece of a page's text, or append to a section."""
        return memory.writer(asker, author or asker.name).edit(title, asked.edit, asked.summary)

    @routes.post("/pages/{title:anything}/rename")
    def rename_page(asker: Asker, author: Declared, title: str, asked: RenamePage) -> Renamed:
        """Rename a page, and rewrite the links to it."""
        return memory.writer(asker, author or asker.name).rename(title, asked.to, asked.base_rev)

    @routes.delete("/pages/{title:anything}")
    def delete_page(
        asker: Asker, author: Declared, title: str, base_rev: int | None = None
    ) -> Written:
        """Delete a page, and keep its history."""
        return memory.writer(asker, author or asker.name).delete(title, base_rev)

    @routes.post("/pages/{title:anything}/restore")
    def restore_page(
        asker: Asker, author: Declared, title: str, asked: RestorePage | None = None
    ) -> Written:
        """Bring back a deleted page, or an earlier revision."""
        writer = memory.writer(asker, author or asker.name)
        return writer.restore(title, asked.rev if asked else None)


def _add_whole(routes: APIRouter, commons: Commons) -> None:
    memory = commons.memory

    @routes.post("/recall")
    def recall_passages(asker: Asker, asked: AskMemory) -> Recollection:
        """Return the passages that best answer a question, within a budget of tokens."""
        question = Question(asked.question, asked.keywords, asked.budget, asked.type)
        recalled = memory.reader(asker).recall(question)
        return commons.citations.marked(recalled, asker, asked.scope, asked.cwd)

    @routes.get("/search")
    def search_pages(
        asker: Asker, q: str = "", limit: int | None = None, type: str | None = None
    ) -> PageHits:
        """Find pages. An empty query lists the latest."""
        return PageHits(hits=memory.reader(asker).search(q, limit, type))

    @routes.get("/history")
    def page_history(
        asker: Asker,
        title: str | None = None,
        author: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> Revisions:
        """List the revisions of one page or of all, the latest first."""
        found = memory.reader(asker).history(title, author=author, before=before, limit=limit)
        return Revisions(revisions=found)

    @routes.get("/journal")
    def journal_days(asker: Asker, before: str | None = None, limit: int = 30) -> Listing:
        """List the journal's days, the latest first."""
        return memory.reader(asker).journal(before=before, limit=limit)

    @routes.get("/graph")
    def link_graph(
        asker: Asker, around: str | None = None, depth: int = 1, limit: int = 500
    ) -> Graph:
        """Return the most linked pages, or those around one, with their links."""
        return memory.reader(asker).graph(around, depth=depth, limit=limit)

    @routes.get("/overview")
    def memory_overview(asker: Asker) -> Overview:
        """Count pages by type, and name the most linked and the latest."""
        return memory.reader(asker).overview()

    @routes.get("/stats")
    def memory_stats(asker: Asker) -> Stats:
        """Count pages, links and revisions."""
        return memory.reader(asker).stats()

    @routes.post("/import")
    def import_pages(asker: Asker, author: Declared, asked: ImportPages) -> Imported:
        """Take in a batch of files."""
        writer = memory.writer(asker, author or asker.name)
        outcomes = writer.import_pages(asked.pages, force=asked.force, any_type=asked.any_type)
        return Imported(outcomes=outcomes)

    @routes.get("/export")
    def export_pages(asker: Asker, after: str = "", limit: int = 1000) -> Batch:
        """Give out a batch of pages, in the order of their titles."""
        return memory.reader(asker).export(after, limit)

    @routes.post("/purge")
    def purge_pages(asker: Asker, asked: PurgePages) -> Purged:
        """Erase a page for good or, with `text`, mask that in every revision."""
        purger = memory.purger(asker)
        if asked.text is not None:
            return purger.purge_text(asked.text, asked.title, dry_run=asked.dry_run)
        return purger.purge(asked.title or "", dry_run=asked.dry_run)

    @routes.put("/server")
    def connect_memory(asker: Asker, asked: ConnectMemory) -> Connected:
        """Use the wiki of a team's server in place of this machine's."""
        return memory.connect(asker, asked.url, asked.token)

    @routes.delete("/server", status_code=204)
    def disconnect_memory(asker: Asker) -> None:
        """Use this machine's wiki again, and delete the token."""
        memory.disconnect(asker)
