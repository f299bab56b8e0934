"""What can be done with memory, whether it is in this database or on a team's server."""

from collections.abc import Sequence
from typing import Protocol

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


class Reader(Protocol):
    def read(self, title: str, section: str | None = None, *, visit: bool = True) -> Page:
        """Raises `NotFoundError`."""

    def pages(
        self,
        *,
        type: str | None = None,
        prefix: str = "",
        order: Order = "updated",
        limit: int = 100,
        offset: int = 0,
        deleted: bool = False,
    ) -> Listing: ...

    def journal(self, *, before: str | None = None, limit: int = 30) -> Listing:
        """List the pages `Journal YYYY-MM-DD`, the latest day first."""

    def history(
        self,
        title: str | None = None,
        *,
        author: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Revision]:
        """The latest first: of one page, even a deleted one, or of the whole wiki."""

    def revision(self, title: str, rev: int) -> Version: ...

    def overview(self) -> Overview: ...

    def stats(self) -> Stats: ...

    def graph(self, around: str | None = None, *, depth: int = 1, limit: int = 500) -> Graph:
        """The most linked pages, or those nearest to one."""

    def export(self, after: str = "", limit: int = 1000) -> Batch: ...

    def recall(self, question: Question) -> Recollection: ...

    def search(
        self, query: str, limit: int | None = None, type: str | None = None
    ) -> list[PageHit]: ...


class Writer(Protocol):
    """Each call is one transaction, and is on disk when it returns."""

    def write(self, title: str, content: str, summary: str, base_rev: int | None = None) -> Written:
        """Without `base_rev`, only create. Raises `StaleRevisionError`."""

    def edit(self, title: str, edit: Edit, summary: str) -> Written:
        """Change whatever the text is by then, so that it never conflicts."""

    def rename(self, title: str, to: str, base_rev: int | None = None) -> Renamed: ...

    def delete(self, title: str, base_rev: int | None = None) -> Written: ...

    def restore(self, title: str, rev: int | None = None) -> Written:
        """Bring back a deleted page, or an earlier text as a new revision."""

    def import_pages(
        self, files: Sequence[PageFile], *, force: bool = False, any_type: bool = False
    ) -> list[Outcome]:
        """One outcome for each file. A bad one is skipped, and the others are kept."""


class Purger(Protocol):
    def purge(self, title: str, *, dry_run: bool = False) -> Purged:
        """Erase a page with every revision, for good."""

    def purge_text(self, text: str, title: str | None = None, *, dry_run: bool = False) -> Purged:
        """Mask a text in every revision of one page, or of all."""
