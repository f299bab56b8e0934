"""The wiki of a team's server, through its routes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar
from urllib.parse import quote

from pensieve.memory.errors import no_page
from pensieve.memory.recall.records import PageHit, Question, Recollection
from pensieve.memory.records import (
    Batch,
    Edit,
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
from pensieve.memory.remote.server import TeamServer
from pensieve.memory.text.titles import checked_title, title_problem

T = TypeVar("T")

_LONG_SECONDS = 600


class RemoteWiki:
    def __init__(self, server: TeamServer, author: str | None = None) -> None:
        self._server, self._author = server, author

    def read(self, title: str, section: str | None = None, *, visit: bool = True) -> Page:
        return self._get(Page, _page(title), section=section, visit=visit)

    def pages(
        self,
        *,
        type: str | None = None,
        prefix: str = "",
        order: Order = "updated",
        limit: int = 100,
        offset: int = 0,
        deleted: bool = False,
    ) -> Listing:
        which = {"type": type, "prefix": prefix, "deleted": deleted}
        return self._get(Listing, "/pages", **which, order=order, limit=limit, offset=offset)

    def journal(self, *, before: str | None = None, limit: int = 30) -> Listing:
        return self._get(Listing, "/journal", before=before, limit=limit)

    def history(
        self,
        title: str | None = None,
        *,
        author: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Revision]:
        asked = {"title": title, "author": author, "before": before, "limit": limit}
        return self._get(dict[str, list[Revision]], "/history", **asked)["revisions"]

    def revision(self, title: str, rev: int) -> Version:
        return self._get(Version, f"{_page(title)}/revisions/{rev}")

    def overview(self) -> Overview:
        return self._get(Overview, "/overview")

    def stats(self) -> Stats:
        return self._get(Stats, "/stats")

    def graph(self, around: str | None = None, *, depth: int = 1, limit: int = 500) -> Graph:
        return self._get(Graph, "/graph", around=around, depth=depth, limit=limit)

    def export(self, after: str = "", limit: int = 1000) -> Batch:
        return self._get(Batch, "/export", after=after, limit=limit)

    def recall(self, question: Question) -> Recollection:
        asked = asdict(question) | {"question": question.text}
        recalled = self._server.ask(Recollection, "POST", "/memory/recall", body=asked)
        # Only this machine's repos can say what has changed.
        passages = tuple(replace(each, stale=()) for each in recalled.passages)
        return replace(recalled, passages=passages)

    def search(
        self, query: str, limit: int | None = None, type: str | None = None
    ) -> list[PageHit]:
        found = self._get(dict[str, list[PageHit]], "/search", q=query, limit=limit, type=type)
        return found["hits"]

    def write(self, title: str, content: str, summary: str, base_rev: int | None = None) -> Written:
        asked = {"content": content, "summary": summary, "base_rev": base_rev}
        return self._change(Written, "PUT", _page(checked_title(title)), asked)

    def edit(self, title: str, edit: Edit, summary: str) -> Written:
        asked = asdict(edit) | {"summary": summary}
        return self._change(Written, "POST", f"{_page(title)}/edit", asked)

    def rename(self, title: str, to: str, base_rev: int | None = None) -> Renamed:
        asked = {"to": to, "base_rev": base_rev}
        return self._change(Renamed, "POST", f"{_page(title)}/rename", asked)

    def delete(self, title: str, base_rev: int | None = None) -> Written:
        path, query = f"/memory{_page(title)}", {"base_rev": base_rev}
        return self._server.ask(Written, "DELETE", path, query, author=self._author)

    def restore(self, title: str, rev: int | None = None) -> Written:
        return self._change(Written, "POST", f"{_page(title)}/restore", {"rev": rev})

    def import_pages(
        self, files: Sequence[PageFile], *, force: bool = False, any_type: bool = False
    ) -> list[Outcome]:
        asked = {"pages": list(map(asdict, files)), "force": force, "any_type": any_type}
        return self._change(dict[str, list[Outcome]], "POST", "/import", asked)["outcomes"]

    def purge(self, title: str, *, dry_run: bool = False) -> Purged:
        return self._purge({"title": title, "dry_run": dry_run})

    def purge_text(self, text: str, title: str | None = None, *, dry_run: bool = False) -> Purged:
        return self._purge({"text": text, "title": title, "dry_run": dry_run})

    def _purge(self, asked: dict[str, Any]) -> Purged:
        return self._server.ask(Purged, "POST", "/memory/purge", body=asked, seconds=_LONG_SECONDS)

    def _get(self, shape: type[T], path: str, **query: object) -> T:
        return self._server.ask(shape, "GET", f"/memory{path}", query)

    def _change(self, shape: type[T], method: str, path: str, asked: dict[str, Any]) -> T:
        return self._server.ask(shape, method, f"/memory{path}", body=asked, author=self._author)


def _page(title: str) -> str:
    """A bad title goes no further, since `..` or a slash would make it another route."""
    if title_problem(title := title.strip()):
        raise no_page(title[:200])
    return f"/pages/{quote(title, safe='')}"
