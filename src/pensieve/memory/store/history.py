"""Lists revisions, and rebuilds their texts."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from pensieve.core.errors import NotFoundError
from pensieve.core.schema.wiki import pages, revisions
from pensieve.memory.records import Revision, Version
from pensieve.memory.store.rows import AnyRow, bounded, iso, required
from pensieve.memory.text.checking import author_name
from pensieve.memory.text.undo import WHOLE_EVERY, Undo

_MOST_LISTED = 1000
_UNDO = (revisions.c.undo_head, revisions.c.undo_tail, revisions.c.undo_middle)
_LISTED = select(
    *(each for each in revisions.c if not each.name.startswith("undo")),
    pages.c.title,
    pages.c.grave,
).join_from(revisions, pages, pages.c.id == revisions.c.page)


def history(
    connection: Connection, title: str | None, author: str | None, before: int | None, limit: int
) -> list[Revision]:
    found = _LISTED.order_by(revisions.c.id.desc())
    if title:
        page = required(connection, title, or_deleted=True)
        found = _LISTED.where(revisions.c.page == page.id).order_by(revisions.c.rev.desc())
    if author:
        found = found.where(revisions.c.author == author_name(author))
    if before is not None:
        found = found.where(revisions.c.id < bounded(before, 2**62, 0))
    rows = connection.execute(found.limit(bounded(limit, _MOST_LISTED)))
    return [Revision(**_fields(row)) for row in rows]


def version(connection: Connection, title: str, rev: int) -> Version:
    page = required(connection, title, or_deleted=True)
    content = text_at(connection, page, rev)
    one = _LISTED.add_columns(*_UNDO).where(revisions.c.page == page.id, revisions.c.rev == rev)
    row = connection.execute(one).one()
    return Version(**_fields(row), content=content, previous=Undo(*row[-3:]).applied(content))


def text_at(connection: Connection, page: AnyRow, rev: int) -> str:
    if not 1 <= rev <= page.rev:
        raise NotFoundError(f"{page.title!r} has revisions 1 to {page.rev}, and no {rev}.")
    whole = (rev // WHOLE_EVERY + 1) * WHOLE_EVERY
    steps = select(*_UNDO).where(
        revisions.c.page == page.id, revisions.c.rev.between(rev + 1, min(whole, page.rev))
    )
    content: str = page.content
    for row in connection.execute(steps.order_by(revisions.c.rev.desc())):
        content = Undo(*row).applied(content)
    return content


def every_text(connection: Connection, page: AnyRow) -> Iterator[tuple[AnyRow, str]]:
    """Yield each revision's row with its text, the latest first."""
    content = page.content
    for last in range(page.rev, 0, -WHOLE_EVERY):
        some = select(revisions).where(
            revisions.c.page == page.id, revisions.c.rev.between(last - WHOLE_EVERY + 1, last)
        )
        for row in connection.execute(some.order_by(revisions.c.rev.desc())).all():
            yield row, content
            content = Undo(*row[-3:]).applied(content)


def _fields(row: AnyRow) -> dict[str, Any]:
    same = ("id", "title", "rev", "action", "author", "via", "summary", "size")
    return {name: getattr(row, name) for name in same} | {
        "at": iso(row.at),
        "deleted": bool(row.grave),
    }
