"""The wiki."""

from __future__ import annotations

import os

from pensieve.client.calls.base import Calls, resolved
from pensieve.client.transport import quote, with_query
from pensieve.core.errors import InvalidRequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from pensieve.client.calls.base import Json, StrPath

    Progress = Callable[[int, int], None]


def _page(title: str) -> str:
    if "/" in title or not title.strip():
        raise InvalidRequestError(f"{title!r} is not a title: it cannot be blank, or contain '/'.")
    return f"/memory/pages/{quote(title)}"


def _silent(done: int, total: int) -> None:
    pass


class Memory(Calls):
    def pages(
        self,
        *,
        type: str | None = None,
        prefix: str | None = None,
        order: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        deleted: bool = False,
    ) -> Json:
        """List pages, in the order `updated`, `title`, `linked` or `visited`."""
        which = {"type": type, "prefix": prefix, "deleted": deleted}
        return self._get("/memory/pages", **which, order=order, limit=limit, offset=offset)

    def page(self, title: str, section: str | None = None, *, visit: bool = True) -> Json:
        return self._get(_page(title), section=section, visit=visit)

    def write_page(self, title: str, content: str, summary: str, base_rev: int = 0) -> Json:
        """Create a page, or replace the revision `base_rev`."""
        asked = {"content": content, "summary": summary, "base_rev": base_rev}
        return self._call("PUT", _page(title), asked)

    def edit_page(
        self,
        title: str,
        summary: str,
        *,
        old_text: str | None = None,
        new_text: str | None = None,
        section: str | None = None,
        append: str | None = None,
    ) -> Json:
        """Replace the one `old_text`, or append to a section or to the page."""
        asked = {"old_text": old_text, "new_text": new_text, "section": section, "append": append}
        # The request is sent again if the daemon dies, and must not append twice.
        once = {"summary": summary, "request_id": os.urandom(12).hex()}
        return self._call("POST", f"{_page(title)}/edit", asked | once)

    def recall(
        self,
        question: str,
        keywords: Iterable[str] = (),
        *,
        budget: int | None = None,
        type: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Return the passages that best answer a question, within a budget of tokens."""
        asked = {"question": question, "keywords": list(keywords), "budget": budget, "type": type}
        return self._call("POST", "/memory/recall", asked | self._where(scope, cwd))

    def search_pages(
        self, query: str = "", *, limit: int | None = None, type: str | None = None
    ) -> Json:
        return self._get("/memory/search", q=query, limit=limit, type=type)

    def page_history(
        self, title: str | None = None, *, before: int | None = None, limit: int | None = None
    ) -> Json:
        """List the revisions of one page or of all, the latest first."""
        return self._get("/memory/history", title=title, before=before, limit=limit)

    def page_revision(self, title: str, rev: int) -> Json:
        return self._get(f"{_page(title)}/revisions/{rev}")

    def rename_page(self, title: str, to: str) -> Json:
        """Rename a page, and rewrite the links to it."""
        return self._call("POST", f"{_page(title)}/rename", {"to": to})

    def delete_page(self, title: str, base_rev: int | None = None) -> Json:
        return self._call("DELETE", with_query(_page(title), {"base_rev": base_rev}))

    def restore_page(self, title: str, rev: int | None = None) -> Json:
        """Bring back a deleted page, or an earlier revision."""
        return self._call("POST", f"{_page(title)}/restore", {"rev": rev})

    def purge_pages(
        self, title: str | None = None, *, text: str | None = None, dry_run: bool = False
    ) -> Json:
        """Erase a page for good or, with `text`, mask that in every revision."""
        asked = {"title": title, "text": text, "dry_run": dry_run}
        return self._call("POST", "/memory/purge", asked)

    def import_pages(
        self,
        folder: StrPath,
        *,
        force: bool = False,
        any_type: bool = False,
        encoding: str | None = None,
        progress: Progress = _silent,
    ) -> Json:
        """Take in a folder of Markdown files. `progress` gets how many are done, and of what."""
        from pensieve.client.pages.importing import import_folder

        def send(pages: list[Json]) -> list[Json]:
            asked = {"pages": pages, "force": force, "any_type": any_type}
            outcomes: list[Json] = self._call("POST", "/memory/import", asked)["outcomes"]
            return outcomes

        return import_folder(resolved(folder), send, encoding, progress)

    def export_pages(
        self, folder: StrPath, *, force: bool = False, progress: Progress = _silent
    ) -> Json:
        """Write each page as `<title>.md`."""
        from pensieve.client.pages.exporting import export_folder

        return export_folder(
            resolved(folder), lambda at: self._get("/memory/export", after=at), force, progress
        )

    def connect_memory(self, url: str, token: str) -> Json:
        """Use the wiki of a team's server in place of this machine's."""
        return self._call("PUT", "/memory/server", {"url": url, "token": token})

    def disconnect_memory(self) -> None:
        self._call("DELETE", "/memory/server")
