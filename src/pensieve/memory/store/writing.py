"""Every change to a page, by one author."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from sqlalchemy import Connection, Engine, select

from pensieve.core.errors import ConflictError, InvalidRequestError
from pensieve.core.schema.wiki import links, pages, revisions
from pensieve.memory.errors import StaleRevisionError
from pensieve.memory.records import Author, Edit, Outcome, PageFile, Renamed, Written
from pensieve.memory.store.advice import advise
from pensieve.memory.store.history import text_at
from pensieve.memory.store.importing import import_files
from pensieve.memory.store.rows import WITH_TEXT, AnyRow, buried, living, required
from pensieve.memory.store.saving import Change, locked, save
from pensieve.memory.text.checking import (
    Text,
    analysed,
    checked_summary,
    checked_text,
    checked_type,
)
from pensieve.memory.text.editing import edited, retitled
from pensieve.memory.text.files import digest_of, path_after_rename
from pensieve.memory.text.front_matter import front_matter
from pensieve.memory.text.links import relinked
from pensieve.memory.text.titles import checked_title, key_of

_REPEATABLE_REVISIONS = 1000
_LONG = 200_000

T = TypeVar("T")


class LocalWriter:
    def __init__(self, database: Engine, author: Author) -> None:
        self._database, self._author = database, author

    def write(self, title: str, content: str, summary: str, base_rev: int | None = None) -> Written:
        title, summary, text = checked_title(title), checked_summary(summary), checked_text(content)
        with locked(self._database) as connection:
            page = living(connection, title)
            _check_type(text, page)
            _check_revision(title, page, base_rev or 0)
            # A deleted page's history goes on, so that no old `base_rev` can match again.
            before = page or buried(connection, title)
            change = Change(before, page.title if page else title, text, summary)
            is_changed = self._save_if_changed(connection, change)
        return self._advised(change, is_changed)

    def edit(self, title: str, edit: Edit, summary: str) -> Written:
        """A long page is parsed with the lock let go, and again under it only if it has changed."""
        summary = checked_summary(summary)
        request = digest_of(repr(edit)) if edit.request_id else None
        ready: dict[str, Text] = {}
        while True:
            with locked(self._database) as connection:
                page = required(connection, title)
                if request and (rev := _made_already(connection, page, request)):
                    return Written(page.title, rev)
                if ready or len(page.content) + len(edit.new_text or edit.append or "") < _LONG:
                    text = ready.get(page.content) or checked_text(edited(page.content, edit))
                    _check_type(text, page)
                    change = Change(page, page.title, text, summary, request=request)
                    is_changed = self._save_if_changed(connection, change)
                    break
            ready[page.content] = checked_text(edited(page.content, edit))
        return self._advised(change, is_changed)

    def rename(self, title: str, to: str, base_rev: int | None = None) -> Renamed:
        to = checked_title(to)

        @cache
        def own(content: str, old: str) -> Text:
            return analysed(retitled(content, old, to))

        @cache
        def linking(content: str, old: str) -> Text | None:
            return analysed(new) if (new := relinked(content, old, to)) != content else None

        def plan(connection: Connection) -> tuple[AnyRow, list[Change]]:
            page = required(connection, title)
            _check_revision(title, page, base_rev)
            if page.title == to:
                return page, []
            if (other := living(connection, to)) and other.id != page.id:
                raise ConflictError(f"There is already a page {other.title!r}.")
            summary = f"Renamed {page.title} to {to}"
            file = path_after_rename(page.path, to), page.encoding
            changes = [
                Change(page, to, own(page.content, page.title), summary, "rename", file=file)
            ]
            sources = select(links.c.page).where(links.c.target == key_of(page.title))
            for source in connection.execute(WITH_TEXT.where(pages.c.id.in_(sources))):
                if text := linking(source.content, page.title):
                    changes.append(Change(source, source.title, text, summary, "relink"))
            return page, changes

        with self._rehearsed(plan) as (connection, (page, changes)):
            save(connection, self._author, changes)
        rev = changes[0].rev if changes else page.rev
        return Renamed(to, rev, tuple(sorted(each.title for each in changes[1:])))

    def delete(self, title: str, base_rev: int | None = None) -> Written:
        with locked(self._database) as connection:
            page = required(connection, title)
            _check_revision(title, page, base_rev)
            unlinked = Text(page.content, page.kind, {})
            change = Change(page, page.title, unlinked, "Deleted", "delete")
            save(connection, self._author, [change])
        return Written(page.title, change.rev)

    def restore(self, title: str, rev: int | None = None) -> Written:
        parsed = cache(analysed)

        def plan(connection: Connection) -> Change:
            page = required(connection, title, or_deleted=True)
            if rev is None and not page.grave:
                raise InvalidRequestError(
                    f"{page.title!r} is not deleted. Name a revision to go back to."
                )
            text = parsed(page.content if rev is None else text_at(connection, page, rev))
            summary = "Restored" if rev is None else f"Restored revision {rev}"
            return Change(page, page.title, text, summary, "restore")

        with self._rehearsed(plan) as (connection, change):
            is_changed = self._save_if_changed(connection, change)
        return self._advised(change, is_changed)

    def import_pages(
        self, files: Sequence[PageFile], *, force: bool = False, any_type: bool = False
    ) -> list[Outcome]:
        return import_files(self._database, self._author, files, force=force, any_type=any_type)

    @contextmanager
    def _rehearsed(self, plan: Callable[[Connection], T]) -> Iterator[tuple[Connection, T]]:
        """Plan with no lock, and again under it. A plan that caches what it parses then keeps
        other writers waiting only for pages that have changed in between."""
        with self._database.connect() as connection:
            plan(connection)
        with locked(self._database) as connection:
            yield connection, plan(connection)

    def _save_if_changed(self, connection: Connection, change: Change) -> bool:
        before = change.before
        if before and not before.grave and before.content == change.text.content:
            return False
        save(connection, self._author, [change])
        return True

    def _advised(self, change: Change, is_changed: bool) -> Written:
        rev = change.rev if is_changed else change.rev - 1
        is_new = not change.before or bool(change.before.grave)
        return Written(change.title, rev, is_changed, is_new, advise(self._database, change))


def _made_already(connection: Connection, page: AnyRow, request: str) -> int | None:
    latest = (revisions.c.page == page.id, revisions.c.rev > page.rev - _REPEATABLE_REVISIONS)
    same = select(revisions.c.rev).where(*latest, revisions.c.request == request)
    rev: int | None = connection.scalar(same)
    return rev


def _check_type(text: Text, page: AnyRow | None) -> None:
    """A page that was imported with a type of its own may keep it."""
    if not text.kind and not (page and front_matter(page.content).type == text.type):
        checked_type(text.type)


def _check_revision(title: str, page: AnyRow | None, base_rev: int | None) -> None:
    if base_rev is None or base_rev == (page.rev if page else 0):
        return
    if not page:
        raise StaleRevisionError(
            f"Conflict: there is no page {title!r}, so its current revision is 0. "
            "It may have been renamed or deleted. Leave out base_rev to create it.",
            0,
        )
    state = f"has changed since revision {base_rev}" if base_rev else "already exists"
    raise StaleRevisionError(
        f"Conflict: {page.title!r} is at revision {page.rev}, so it {state}. "
        f"Read it, merge your change, and send base_rev {page.rev}.",
        page.rev,
    )
