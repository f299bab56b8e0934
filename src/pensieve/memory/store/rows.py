"""Finds a page's rows, and turns rows into records."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Row,
    Text,
    any_,
    bindparam,
    literal,
    literal_column,
    select,
    text,
)

from pensieve.core.database import is_sqlite
from pensieve.core.schema.wiki import pages, texts
from pensieve.memory.errors import no_page
from pensieve.memory.records import JOURNAL, Card
from pensieve.memory.text.titles import key_of, title_problem

FEED = "pages"
"""Its keys are pages' ids, which outlast a rename and give away no purged title."""

AnyRow = Row[*tuple[Any, ...]]
IS_LIVING = pages.c.grave == literal_column("0")
"""Spelt out, since a parameter would not match the partial indexes."""
IS_NO_JOURNAL = pages.c.kind.is_distinct_from(JOURNAL)
WITH_TEXT = select(pages, texts.c.content).join_from(pages, texts, texts.c.page == pages.c.id)


def among(
    connection: Connection, column: ColumnElement[Any], values: Collection[object]
) -> ColumnElement[bool]:
    """`IN`, with one parameter however many the values are."""
    if is_sqlite(connection):
        listed = bindparam("listed", json.dumps(list(values)), Text, unique=True)
        return column.in_(text("SELECT value FROM json_each(:listed)").bindparams(listed))
    return column == any_(literal(list(values), ARRAY(column.type.as_generic().__class__())))


def living(connection: Connection, title: str) -> AnyRow | None:
    if title_problem(title := title.strip()):
        return None
    return connection.execute(WITH_TEXT.where(IS_LIVING, pages.c.key == key_of(title))).first()


def buried(connection: Connection, title: str) -> AnyRow | None:
    """Return the page of that title that was deleted last."""
    if title_problem(title := title.strip()):
        return None
    found = WITH_TEXT.where(pages.c.grave > 0, pages.c.key == key_of(title))
    return connection.execute(found.order_by(pages.c.updated_at.desc()).limit(1)).first()


def required(connection: Connection, title: str, *, or_deleted: bool = False) -> AnyRow:
    if row := living(connection, title) or (or_deleted and buried(connection, title)):
        return row
    raise no_page(title.strip()[:200])


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def card_fields(row: AnyRow, visited: float | None = None) -> dict[str, Any]:
    same = ("title", "kind", "rev", "size", "inbound", "updated_by")
    times = {
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "visited_at": visited or row.visited_at,
    }
    return {name: getattr(row, name) for name in same} | {
        name: iso(moment) if moment else None for name, moment in times.items()
    }


def card(row: AnyRow) -> Card:
    return Card(**card_fields(row))


def bounded(value: int, most: int, least: int = 1) -> int:
    return max(least, min(value, most))
