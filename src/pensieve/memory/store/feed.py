"""Pages as the index takes them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Engine

from pensieve.core.schema.wiki import pages
from pensieve.memory.recall.entries import page_entry
from pensieve.memory.store.rows import FEED, WITH_TEXT, AnyRow, among
from pensieve.memory.text.front_matter import front_matter
from pensieve.memory.text.links import links_of
from pensieve.memory.text.sections import sections
from pensieve.search.feeds import Entry


class PagesFeed:
    name = FEED

    def __init__(self, database: Engine) -> None:
        self._database = database

    def load(self, keys: Sequence[str]) -> Mapping[str, Entry]:
        with self._database.connect() as connection:
            ids = among(connection, pages.c.id, [int(key) for key in keys])
            rows = connection.execute(WITH_TEXT.where(ids)).all()
        return {str(row.id): _entry(row) for row in rows if not row.grave}


def _entry(row: AnyRow) -> Entry:
    content = row.content.replace("\r\n", "\n").replace("\r", "\n")
    front, starts, line, counted = front_matter(content), [], 1, 0
    for section in sections(content):
        line, counted = line + content.count("\n", counted, section.start), section.start
        starts.append((line, section.label))
    return page_entry(
        row.title,
        content,
        rev=row.rev,
        updated=row.updated_at,
        author=row.updated_by,
        type=row.kind,
        confidence=front.confidence,
        tags=front.tags,
        sources=front.sources,
        links=links_of(content).values(),
        sections=starts,
    )
