"""The wiki as a whole: its counts, its busiest pages and its graph."""

from sqlalchemy import ColumnElement, Connection, exists, func, select

from pensieve.core.schema.wiki import counts, links, pages, revisions
from pensieve.memory.records import TYPES, UNTYPED, Edge, Graph, Node, Overview, Stats
from pensieve.memory.store.rows import (
    IS_LIVING,
    IS_NO_JOURNAL,
    AnyRow,
    among,
    bounded,
    card,
    required,
)

MOST_NODES, _MOST_EDGES, _DEEPEST = 5000, 50_000, 3
_MOST_LINKED, _LATEST = 8, 5
_NODES = select(pages.c.id, pages.c.key, pages.c.title, pages.c.kind, pages.c.inbound)


def type_counts(connection: Connection) -> dict[str, int]:
    found = {row.kind or UNTYPED: row.pages for row in connection.execute(select(counts))}
    return {kind: found[kind] for kind in (*TYPES, UNTYPED) if found.get(kind)}


def overview(connection: Connection) -> Overview:
    types, living = type_counts(connection), select(pages).where(IS_LIVING)
    linked = living.where(pages.c.inbound > 0).order_by(pages.c.inbound.desc())
    latest = living.where(IS_NO_JOURNAL).order_by(pages.c.updated_at.desc())
    return Overview(
        sum(types.values()),
        types,
        tuple(map(card, connection.execute(linked.limit(_MOST_LINKED)))),
        tuple(map(card, connection.execute(latest.limit(_LATEST)))),
    )


def stats(connection: Connection) -> Stats:
    def count(*conditions: ColumnElement[bool]) -> int:
        return connection.scalar(select(func.count()).select_from(pages).where(*conditions)) or 0

    sums = select(func.sum(pages.c.inbound), func.sum(pages.c.size)).where(IS_LIVING)
    resolved, size = connection.execute(sums).one()
    types, every = type_counts(connection), connection.scalar(select(func.count(links.c.page))) or 0
    return Stats(
        pages=sum(types.values()),
        types=types,
        links=every,
        dangling=every - int(resolved or 0),
        orphans=count(IS_LIVING, IS_NO_JOURNAL, pages.c.inbound == 0),
        revisions=connection.scalar(select(func.count(revisions.c.id))) or 0,
        deleted=count(pages.c.grave > 0),
        bytes=int(size or 0),
    )


def graph(connection: Connection, around: str | None, depth: int, limit: int) -> Graph:
    limit = bounded(limit, MOST_NODES)
    if around:
        rows, inner = _near(connection, around, bounded(depth, _DEEPEST), limit + 1)
    else:
        busiest = _NODES.where(IS_LIVING).order_by(pages.c.inbound.desc()).limit(limit + 1)
        rows = list(connection.execute(busiest))
        inner = {row.id for row in rows}
    is_cut, rows = len(rows) > limit, rows[:limit]
    nodes = {row.key: Node(row.title, row.kind, row.inbound) for row in rows}
    titles = {row.id: row.title for row in rows}
    is_there = exists().where(IS_LIVING, pages.c.key == links.c.target)
    out = select(links, is_there.label("is_there")).where(among(connection, links.c.page, titles))
    found = connection.execute(out.order_by(links.c.page, links.c.target).limit(_MOST_EDGES)).all()
    for link in found:
        if not link.is_there and link.page in inner and link.target not in nodes:
            if len(nodes) < limit:
                nodes[link.target] = Node(link.title, None, 0, exists=False)
            else:
                is_cut = True
    edges = [Edge(titles[e.page], nodes[e.target].title) for e in found if e.target in nodes]
    return Graph(tuple(nodes.values()), tuple(edges), is_cut or len(found) == _MOST_EDGES)


def _near(
    connection: Connection, title: str, depth: int, most: int
) -> tuple[list[AnyRow], set[int]]:
    """Return the pages, the nearest first, and the ids of those whose links were followed."""
    centre = required(connection, title)
    found, edge, inner = {centre.id: centre}, [centre], set()
    for _ in range(depth):
        ids, keys = [row.id for row in edge], [row.key for row in edge]
        inner.update(ids)
        targets = select(links.c.target).where(among(connection, links.c.page, ids))
        sources = select(links.c.page).where(among(connection, links.c.target, keys))
        edge = []
        for near in (IS_LIVING & pages.c.key.in_(targets), pages.c.id.in_(sources.limit(most * 4))):
            for row in connection.execute(_NODES.where(near).limit(most * 4)):
                if row.id not in found and len(found) < most:
                    found[row.id] = row
                    edge.append(row)
    return list(found.values()), inner
