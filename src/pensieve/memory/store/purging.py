"""Erases a page, or a leaked text, from the wiki's whole history."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, pairwise

from sqlalchemy import Connection, Engine, bindparam, delete, select, update

from pensieve.core.changes import mark_changed, mark_purged
from pensieve.core.database import erase_deleted, is_sqlite, upsert, writing
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.redaction.fingerprints import (
    FORGOTTEN,
    Fingerprint,
    find_forgotten,
    fingerprints,
)
from pensieve.core.redaction.spans import masked
from pensieve.core.schema.shared import server_facts
from pensieve.core.schema.wiki import links, pages, revisions, texts
from pensieve.core.text import encodable
from pensieve.memory.records import Author, Purged
from pensieve.memory.store.history import every_text
from pensieve.memory.store.rows import FEED, WITH_TEXT, AnyRow, among, living, required
from pensieve.memory.store.saving import Change, locked, recount_kinds, relink, save
from pensieve.memory.text.checking import Text, analysed
from pensieve.memory.text.files import digest_of
from pensieve.memory.text.undo import undo_of

log = logging.getLogger(__name__)

SHORTEST_TEXT, LONGEST_TEXT = 6, 10_000
_PAGES_AT_ONCE = 200
_UNERASED = "wiki_unerased"
Mask = Callable[[str], str]


class LocalPurger:
    def __init__(self, database: Engine, author: Author, erase_index: Callable[[], None]) -> None:
        self._database, self._author, self._erase_index = database, author, erase_index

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
            mark_changed(connection, FEED, map(str, ids))
            _note_purge(connection)
        self._erase_remains()
        return purged

    def purge_text(self, text: str, title: str | None = None, *, dry_run: bool = False) -> Purged:
        text = encodable(text).strip()
        if not SHORTEST_TEXT <= len(text) <= LONGEST_TEXT or text.lower() in FORGOTTEN:
            raise InvalidRequestError(
                f"The text to purge must have from {SHORTEST_TEXT} to {LONGEST_TEXT:,} "
                f"characters, and be no part of {FORGOTTEN}."
            )
        return self.forget(fingerprints(text), title, dry_run=dry_run)

    def forget(
        self, marks: Sequence[Fingerprint], title: str | None = None, *, dry_run: bool = False
    ) -> Purged:
        return self.scrub(partial(_masked, marks), [title] if title else None, dry_run=dry_run)

    def scrub(
        self, mask: Mask, titles: Iterable[str] | None = None, *, dry_run: bool = False
    ) -> Purged:
        """Pass every text, summary and title of these pages, or of all, through `mask`.

        A page that this changes gets a new revision, so that an open editor cannot put it back.
        """
        holders, parsed = {}, cache(analysed)
        # The long read holds no lock, and nor does the parsing.
        with self._database.connect() as connection:
            named = [required(connection, each, or_deleted=True) for each in titles or ()]
            for batch in _all(connection) if titles is None else [named]:
                for page, count in _holders(connection, batch, mask):
                    holders[page.id] = (mask(page.title), count)
                    if not dry_run:
                        parsed(mask(page.content))
        if holders and not dry_run:
            with locked(self._database) as connection:
                for id in holders:
                    self._mask(connection, id, mask, parsed)
                _note_purge(connection)
            self._erase_remains()
        found = sorted(title for title, _ in holders.values())
        return Purged(tuple(found), sum(count for _, count in holders.values()), dry_run)

    def _mask(
        self, connection: Connection, id: int, mask: Mask, parsed: Callable[[str], Text]
    ) -> None:
        this = WITH_TEXT.where(pages.c.id == id)
        if not (page := connection.execute(this).first()):
            return
        _mask_history(connection, page, mask)
        content, title = mask(page.content), page.title
        if mask(title) != title:
            title = mask(title).replace(FORGOTTEN, "(forgotten)")[:180].strip()
            title = f"{title} {id}" if living(connection, title) else title
        connection.execute(update(texts).where(texts.c.page == id).values(content=content))
        connection.execute(
            update(pages)
            .where(pages.c.id == id)
            .values(updated_by=mask(page.updated_by), path=page.path and mask(page.path))
        )
        page = connection.execute(this).one()
        change = Change(page, title, parsed(content), "Purged a text", "purge")
        save(connection, self._author, [change])

    def finish(self) -> None:
        """Complete a purge that was killed between its commit and the rewriting of the files."""
        with self._database.connect() as connection:
            is_due = connection.execute(
                select(server_facts).where(server_facts.c.name == _UNERASED)
            ).first()
        try:
            if is_due:
                self._erase_remains()
        except PensieveError as error:
            log.warning("A purge is still unfinished: %s", error)

    def _erase_remains(self) -> None:
        self._erase_index()
        if is_sqlite(self._database):
            erase_deleted(self._database)
        else:
            with self._database.connect() as connection:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                names = ", ".join(table.name for table in (pages, texts, revisions, links))
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {names}")
        with writing(self._database) as connection:
            connection.execute(delete(server_facts).where(server_facts.c.name == _UNERASED))


def _note_purge(connection: Connection) -> None:
    due = upsert(connection, server_facts).values(name=_UNERASED, value="")
    connection.execute(due.on_conflict_do_nothing())
    mark_purged(connection, FEED)


def _masked(marks: Sequence[Fingerprint], text: str) -> str:
    encoded = text.encode()
    return masked(encoded, find_forgotten(encoded, marks)).decode()


def _all(connection: Connection) -> Iterator[Sequence[AnyRow]]:
    last = 0
    some = WITH_TEXT.order_by(pages.c.id).limit(_PAGES_AT_ONCE)
    while rows := connection.execute(some.where(pages.c.id > last)).all():
        yield rows
        last = rows[-1].id


def _holders(
    connection: Connection, batch: Sequence[AnyRow], mask: Mask
) -> Iterator[tuple[AnyRow, int]]:
    """Yield each page that the mask changes, with the number of its revisions that it does."""
    # Most pages have one revision, and a query for each would take most of the time.
    single = [page.id for page in batch if page.rev == 1]
    firsts = defaultdict(list)
    for row in connection.execute(
        select(revisions).where(among(connection, revisions.c.page, single))
    ):
        firsts[row.page].append(row)
    for page in batch:
        known = [(row, page.content) for row in firsts[page.id]]
        count = sum(
            mask(content) != content or mask(label := _label(page, row)) != label
            for row, content in known or every_text(connection, page)
        )
        if count:
            yield page, count


def _label(page: AnyRow, revision: AnyRow) -> str:
    return "\0".join((page.title, page.path or "", revision.summary, revision.author))


def _mask_history(connection: Connection, page: AnyRow, mask: Mask) -> None:
    versions = ((row, mask(content)) for row, content in every_text(connection, page))
    rows = []
    for (row, content), (_, before) in pairwise(chain(versions, [(page, "")])):
        head, tail, middle = undo_of(before, content, row.rev)
        rows.append(
            {"which": row.id, "summary": mask(row.summary), "author": mask(row.author)}
            | {"old_key": row.old_key and mask(row.old_key)}
            | {"size": len(content.encode()), "digest": digest_of(content)}
            | {"undo_head": head, "undo_tail": tail, "undo_middle": middle}
        )
    connection.execute(update(revisions).where(revisions.c.id == bindparam("which")), rows)
