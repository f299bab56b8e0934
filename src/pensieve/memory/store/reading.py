"""Everything that reads this server's own wiki."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, func, select

from pensieve.core.database import is_sqlite
from pensieve.core.errors import InvalidRequestError
from pensieve.core.schema.wiki import links, pages
from pensieve.memory.recall.recaller import Recaller
from pensieve.memory.recall.records import PageHit, Question, Recollection
from pensieve.memory.records import (
    UNTYPED,
    Batch,
    Graph,
    Link,
    Listing,
    Order,
    Overview,
    Page,
    Revision,
    Stats,
    Version,
)
from pensieve.memory.store import history, importing, mapping
from pensieve.memory.store.rows import IS_LIVING, among, bounded, card, card_fields, required
from pensieve.memory.store.visits import Visits
from pensieve.memory.text.checking import checked_type
from pensieve.memory.text.front_matter import front_matter
from pensieve.memory.text.links import links_of
from pensieve.memory.text.sections import find_section, sections
from pensieve.memory.text.titles import key_of, title_problem

_MOST_LISTED, _MOST_BACKLINKS = 1000, 200
_LAST_CHARACTER = chr(0x10FFFF)
_ORDERS = {
    "updated": (pages.c.updated_at.desc(), pages.c.id.desc()),
    "title": (pages.c.key, pages.c.id),
    "linked": (pages.c.inbound.desc(), pages.c.id.desc()),
    "visited": (pages.c.visited_at.desc().nulls_last(), pages.c.id.desc()),
}


class LocalReader:
    def __init__(self, database: Engine, visits: Visits, recaller: Recaller) -> None:
        self._database, self._visits, self._recaller = database, visits, recaller

    @contextmanager
    def _snapshot(self) -> Iterator[Connection]:
        """Its statements all see one state, which on PostgreSQL has to be asked for."""
        with self._database.connect() as connection:
            if not is_sqlite(connection):
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def read(self, title: str, section: str | None = None, *, visit: bool = True) -> Page:
        with self._snapshot() as connection:
            row = required(connection, title)
            targets = links_of(row.content)
            there = select(pages.c.key, pages.c.title).where(
                IS_LIVING, among(connection, pages.c.key, targets)
            )
            known = {each.key: each.title for each in connection.execute(there)} if targets else {}
            sources = select(links.c.page).where(links.c.target == row.key).limit(_MOST_BACKLINKS)
            linking = select(pages.c.title).where(pages.c.id.in_(sources)).order_by(pages.c.key)
            backlinks = tuple(connection.scalars(linking))
        front, content, label = front_matter(row.content), row.content, None
        if section:
            found = find_section(content, section)
            content, label = content[found.start : found.end], found.label
        if visit:
            self._visits.note([row.title])
        return Page(
            **card_fields(row, self._visits.unsaved(row.key)),
            content=content,
            section=label,
            confidence=front.confidence,
            tags=front.tags,
            sources=front.sources,
            sections=tuple(each.label for each in sections(row.content)[1:]),
            links=tuple(Link(known.get(k, title), k in known) for k, title in targets.items()),
            backlinks=backlinks,
        )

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
        conditions = [pages.c.grave > 0 if deleted else IS_LIVING]
        if type:
            conditions.append(pages.c.kind == (None if type == UNTYPED else checked_type(type)))
        if prefix:
            if title_problem(prefix):
                return Listing((), 0)
            start = key_of(prefix)
            conditions += [pages.c.key >= start, pages.c.key <= start + _LAST_CHARACTER]
        if order == "visited":
            self._visits.flush()
        return self._listing(conditions, _ORDERS[order], limit, offset)

    def journal(self, *, before: str | None = None, limit: int = 30) -> Listing:
        if before and title_problem(before):
            raise InvalidRequestError("`before` must be a day, such as 2026-03-01.")
        days = [IS_LIVING, pages.c.key > "journal 0", pages.c.key < f"journal {before or ':'}"]
        days.append(pages.c.key.like("journal ____-__-__"))
        return self._listing(days, (pages.c.key.desc(),), limit, 0)

    def _listing(
        self,
        conditions: list[ColumnElement[bool]],
        order: Sequence[ColumnElement[Any]],
        limit: int,
        offset: int,
    ) -> Listing:
        found = select(pages).where(*conditions).order_by(*order)
        found = found.limit(bounded(limit, _MOST_LISTED)).offset(bounded(offset, 2**31 - 1, 0))
        with self._snapshot() as connection:
            total = connection.scalar(select(func.count()).select_from(pages).where(*conditions))
            return Listing(tuple(map(card, connection.execute(found))), total or 0)

    def history(
        self,
        title: str | None = None,
        *,
        author: str | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Revision]:
        with self._snapshot() as connection:
            return history.history(connection, title, author, before, limit)

    def revision(self, title: str, rev: int) -> Version:
        with self._snapshot() as connection:
            return history.version(connection, title, rev)

    def overview(self) -> Overview:
        with self._snapshot() as connection:
            return mapping.overview(connection)

    def stats(self) -> Stats:
        with self._snapshot() as connection:
            return mapping.stats(connection)

    def graph(self, around: str | None = None, *, depth: int = 1, limit: int = 500) -> Graph:
        with self._snapshot() as connection:
            return mapping.graph(connection, around, depth, limit)

    def export(self, after: str = "", limit: int = 1000) -> Batch:
        with self._snapshot() as connection:
            return importing.export(connection, after, limit)

    def recall(self, question: Question) -> Recollection:
        recalled = self._recaller.recall(replace(question, type=checked_type(question.type)))
        self._visits.note(each.title for each in recalled.passages)
        return recalled

    def search(
        self, query: str, limit: int | None = None, type: str | None = None
    ) -> list[PageHit]:
        return self._recaller.search(query, limit, checked_type(type))
