"""Saves revisions, and keeps the links, the counts and the feed in step with them."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine, bindparam, delete, func, insert, select, update

from pensieve.core.changes import mark_changed
from pensieve.core.database import is_sqlite, upsert, writing
from pensieve.core.schema.wiki import counts, links, pages, revisions, texts
from pensieve.memory.records import Action, Author
from pensieve.memory.store.rows import FEED, IS_LIVING, AnyRow, among
from pensieve.memory.text.checking import Text
from pensieve.memory.text.files import digest_of
from pensieve.memory.text.titles import key_of, phrase_of
from pensieve.memory.text.undo import undo_of

_WIKI_LOCK = 0x77696B69


@dataclass(frozen=True, slots=True)
class Change:
    before: AnyRow | None
    """The page with its text, living or deleted."""
    title: str
    text: Text
    summary: str
    action: Action = "write"
    at: float | None = None
    file: tuple[str | None, str | None] | None = None
    """The path and encoding that it is exported with."""
    request: str | None = None

    @property
    def rev(self) -> int:
        return int(self.before.rev) + 1 if self.before else 1

    @property
    def is_for_the_grave(self) -> bool:
        was_deleted = bool(self.before and self.before.grave)
        return self.action == "delete" or (self.action == "purge" and was_deleted)


@contextmanager
def locked(database: Engine) -> Iterator[Connection]:
    """One writer at a time, across replicas: the feed would queue them at its commit anyway."""
    with writing(database) as connection:
        if not is_sqlite(connection):
            connection.execute(select(func.pg_advisory_xact_lock(_WIKI_LOCK)))
        yield connection


def save(connection: Connection, author: Author, changes: Sequence[Change]) -> None:
    """Each change is to another page. Call this once, last, within `locked`."""
    if not changes:
        return
    now = time.time()
    ids = _save_pages(connection, changes, [_page(each, author, now) for each in changes])
    saved = list(zip(ids, changes, strict=True))
    text = upsert(connection, texts)
    connection.execute(
        text.on_conflict_do_update(
            index_elements=["page"], set_={"content": text.excluded.content}
        ),
        [{"page": id, "content": each.text.content} for id, each in saved],
    )
    connection.execute(insert(revisions), [_revision(id, each, author, now) for id, each in saved])
    relink(connection, {id: _links(each) for id, each in saved})
    recount_inbound(connection, [id for id, each in saved if _has_new_title(each)])
    kinds = Counter(each.text.kind for each in changes if not each.is_for_the_grave)
    kinds.subtract(each.before.kind for each in changes if each.before and not each.before.grave)
    recount_kinds(connection, kinds)
    mark_changed(connection, FEED, map(str, ids))


def _links(change: Change) -> dict[str, str]:
    return {} if change.is_for_the_grave else change.text.links_from(change.title)


def _has_new_title(change: Change) -> bool:
    return not change.before or change.before.grave or change.before.title != change.title


def _page(change: Change, author: Author, now: float) -> dict[str, Any]:
    before = change.before
    path, encoding = change.file or ((before.path, before.encoding) if before else (None, None))
    updated = change.at or now, author.name
    if before and change.action in ("relink", "purge"):
        # Its age stays, or an old journal would return to recall, and a stale citation look fresh.
        updated = before.updated_at, before.updated_by
    return {
        "key": key_of(change.title),
        "grave": before.id if before and change.is_for_the_grave else 0,
        "title": change.title,
        "phrase": phrase_of(change.title),
        "kind": change.text.kind,
        "rev": change.rev,
        "size": len(change.text.content.encode()),
        "inbound": before.inbound if before else 0,
        "created_at": before.created_at if before else change.at or now,
        "updated_at": updated[0],
        "updated_by": updated[1],
        "path": path,
        "encoding": encoding,
    }


def _save_pages(
    connection: Connection, changes: Sequence[Change], rows: list[dict[str, Any]]
) -> list[int]:
    both = list(zip(changes, rows, strict=True))
    if old := [row | {"page": each.before.id} for each, row in both if each.before]:
        connection.execute(update(pages).where(pages.c.id == bindparam("page")), old)
    made: dict[str, int] = {}
    if new := [row for each, row in both if not each.before]:
        returned = connection.execute(insert(pages).returning(pages.c.key, pages.c.id), new)
        made = {row.key: row.id for row in returned}
    return [each.before.id if each.before else made[row["key"]] for each, row in both]


def _revision(id: int, change: Change, author: Author, now: float) -> dict[str, Any]:
    content = change.text.content
    head, tail, middle = undo_of(
        change.before.content if change.before else "", content, change.rev
    )
    return {
        "page": id,
        "rev": change.rev,
        "action": change.action,
        "at": change.at or now,
        "author": author.name,
        "via": author.via,
        "summary": change.summary,
        "size": len(content.encode()),
        "digest": digest_of(content),
        "old_key": change.before.key if change.before and change.action == "rename" else None,
        "request": change.request,
        "undo_head": head,
        "undo_tail": tail,
        "undo_middle": middle,
    }


def relink(connection: Connection, wanted: dict[int, dict[str, str]]) -> None:
    """Give these pages these links. Targets' counts move by the difference, as a hub has many."""
    had = set(connection.execute(select(links).where(among(connection, links.c.page, wanted))))
    has = {(id, key, title) for id, found in wanted.items() for key, title in found.items()}
    gone = [{"source": row.page, "key": row.target} for row in had if tuple(row) not in has]
    new = sorted(has - set(map(tuple, had)))
    if gone:
        one = (links.c.page == bindparam("source"), links.c.target == bindparam("key"))
        connection.execute(delete(links).where(*one), gone)
    if new:
        connection.execute(
            insert(links), [{"page": id, "target": key, "title": title} for id, key, title in new]
        )
    moves = Counter(key for _, key, _ in new)
    moves.subtract(each["key"] for each in gone)
    by_step = defaultdict(list)
    for key, step in moves.items():
        by_step[step].append(key)
    for step, keys in by_step.items():
        if step:
            targets = update(pages).where(IS_LIVING, among(connection, pages.c.key, keys))
            connection.execute(targets.values(inbound=pages.c.inbound + step))


def recount_inbound(connection: Connection, ids: list[int]) -> None:
    if ids:
        count = select(func.count()).where(links.c.target == pages.c.key).scalar_subquery()
        which = update(pages).where(among(connection, pages.c.id, ids))
        connection.execute(which.values(inbound=count))


def recount_kinds(connection: Connection, moves: Counter[str | None]) -> None:
    for kind, step in moves.items():
        if step:
            connection.execute(
                upsert(connection, counts)
                .values(kind=kind or "", pages=step)
                .on_conflict_do_update(
                    index_elements=["kind"], set_={"pages": counts.c.pages + step}
                )
            )
