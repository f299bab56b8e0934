"""Erases a page, or a leaked text, from the wiki's whole history."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

from sqlalchemy import Connection, Engine, bindparam, delete, select, update

from pensieve.core.changes import mark_changed
from pensieve.core.database import erase_deleted, is_sqlite
from pensieve.core.errors import InvalidRequestError
from pensieve.core.page_files import digest_of
from pensieve.core.redaction.fingerprints import (
    FORGOTTEN,
    Fingerprint,
    find_forgotten,
    fingerprints,
)
from pensieve.core.redaction.spans import masked
from pensieve.core.schema.shared import feeds
from pensieve.core.schema.wiki import links, pages, revisions, texts
from pensieve.memory.records import Purged
from pensieve.memory.store.history import every_text
from pensieve.memory.store.rows import FEED, WITH_TEXT, AnyRow, among, living, required
from pensieve.memory.store.saving import locked, recount_inbound, recount_kinds, relink
from pensieve.memory.text.checking import analysed
from pensieve.memory.text.titles import key_of, phrase_of
from pensieve.memory.text.undo import undo_of

SHORTEST_TEXT, LONGEST_TEXT = 6, 10_000
_PAGES_AT_ONCE = 500
Mask = Callable[[str], str]


class LocalPurger:
    def __init__(self, database: Engine, erase_index: Callable[[], None]) -> None:
        self._database, self._erase_index = database, erase_index

    def purge(self, title: str, *, dry_run: bool = False) -> Purged:
        with locked(self._database) as connection:
            page = required(connection, title, or_deleted=True)
            rows = connection.execute(select(pages).where(pages.c.key == page.key)).all()
            purged = Purged((page.title,), sum(row.rev for row in rows), dry_run)
            if dry_run:
                return purged
            ids = [row.id for row in rows]
            relink(connection, {id: {} for id in ids})
            for column in (revisions.c.page, texts.c.page, pages.c.id):
                connection.execute(delete(column.table).where(column.in_(ids)))
            recount_kinds(connection, Counter({row.kind: -1 for row in rows if not row.grave}))
            _renew_feed(connection, ids)
        self._erase_remains()
        return purged

    def purge_text(self, text: str, title: str | None = None, *, dry_run: bool = False) -> Purged:
        text = text.encode(errors="replace").decode().strip()
        if not SHORTEST_TEXT <= len(text) <= LONGEST_TEXT or text.lower() in FORGOTTEN:
            raise InvalidRequestError(
                f"The text to purge must have from {SHORTEST_TEXT} to {LONGEST_TEXT:,} "
                f"characters, and be no part of {FORGOTTEN}."
            )
        return self.forget(fingerprints(text), title, dry_run=dry_run)

    def forget(
        self, marks: Sequence[Fingerprint], title: str | None = None, *, dry_run: bool = False
    ) -> Purged:
        mask = partial(_masked, marks)
        # The long read holds no lock.
        with self._database.connect() as connection:
            candidates = (
                [required(connection, title, or_deleted=True)] if title else _all(connection)
            )
            holders = {
                page.id: (mask(page.title), count)
                for page, is_suspect in _with_suspicion(connection, candidates, mask)
                if is_suspect and (count := _count(connection, page, mask))
            }
        if holders and not dry_run:
            with locked(self._database) as connection:
                for id in holders:
                    if page := connection.execute(WITH_TEXT.where(pages.c.id == id)).first():
                        _mask_history(connection, page, mask)
                        _mask_page(connection, page, mask)
                _renew_feed(connection, list(holders))
        if not dry_run:
            # Even with no holder, since an earlier purge may have been cut short.
            self._erase_remains()
        titles = sorted(title for title, _ in holders.values())
        return Purged(tuple(titles), sum(count for _, count in holders.values()), dry_run)

    def _erase_remains(self) -> None:
        self._erase_index()
        if is_sqlite(self._database):
            erase_deleted(self._database)
            return
        with self._database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            names = ", ".join(table.name for table in (pages, texts, revisions, links))
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {names}")


def _masked(marks: Sequence[Fingerprint], text: str) -> str:
    encoded = text.encode()
    return masked(encoded, find_forgotten(encoded, marks)).decode()


def _all(connection: Connection) -> Iterator[AnyRow]:
    last = 0
    some = WITH_TEXT.order_by(pages.c.id).limit(_PAGES_AT_ONCE)
    while rows := connection.execute(some.where(pages.c.id > last)).all():
        yield from rows
        last = rows[-1].id


def _with_suspicion(connection, candidates, mask):  # type: ignore[no-untyped-def]
    for page in candidates:
        yield page, True


def _count(connection: Connection, page: AnyRow, mask: Mask) -> int:
    """Return how many revisions hold it."""
    around = f"{page.title}\n{page.folder or ''}"
    return sum(
        mask(whole := f"{around}\n{row.summary}\n{row.author}\n{content}") != whole
        for row, content in every_text(connection, page)
    )


def _mask_history(connection: Connection, page: AnyRow, mask: Mask) -> None:
    versions = ((row, mask(content)) for row, content in every_text(connection, page))
    rows = []
    for (row, content), (_, before) in pairwise(chain(versions, [(page, "")])):
        head, tail, middle = undo_of(before, content, row.rev)
        rows.append(
            {"which": row.id, "summary": mask(row.summary), "author": mask(row.author)}
            | {"size": len(content.encode()), "digest": digest_of(content)}
            | {"undo_head": head, "undo_tail": tail, "undo_middle": middle}
        )
    connection.execute(update(revisions).where(revisions.c.id == bindparam("which")), rows)


def _mask_page(connection: Connection, page: AnyRow, mask: Mask) -> None:
    text, title = analysed(mask(page.content)), page.title
    if mask(title) != title:
        title = mask(title).replace(FORGOTTEN, "(forgotten)")[:180].strip()
        title = f"{title} {page.id}" if living(connection, title) else title
    connection.execute(update(texts).where(texts.c.page == page.id).values(content=text.content))
    connection.execute(
        update(pages)
        .where(pages.c.id == page.id)
        .values(title=title, key=key_of(title), phrase=phrase_of(title), kind=text.kind)
        .values(size=len(text.content.encode()), updated_by=mask(page.updated_by))
        .values(folder=page.folder and mask(page.folder))
    )
    if not page.grave:
        relink(connection, {page.id: text.links_from(title)})
        recount_inbound(connection, [page.id])
        kinds = Counter([text.kind])
        kinds.subtract([page.kind])
        recount_kinds(connection, kinds)


def _renew_feed(connection: Connection, ids: list[int]) -> None:
    mark_changed(connection, FEED, map(str, ids))
