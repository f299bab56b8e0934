"""A page as the index of feeds holds it. The wiki makes these, and recall reads them back."""

from collections.abc import Iterable
from datetime import UTC, datetime

from pensieve.search.feeds import PAGE, Entry
from pensieve.search.items import Item


def page_entry(
    title: str,
    content: str,
    *,
    rev: int,
    updated: float,
    author: str,
    type: str | None,
    confidence: str | None,
    tags: Iterable[str],
    links: Iterable[str],
    sections: Iterable[tuple[int, str]],
) -> Entry:
    """`sections` has the line at which each begins, from 1, and its label.

    The lead's label is empty, and it begins after the front matter. Lines end at `\\n` alone.
    """
    facts = {"rev": str(rev), "type": type, "confidence": confidence}
    facets = [f"{name}:{value}" for name, value in facts.items() if value]
    facets += [f"tag:{tag}" for tag in tags] + [f"link:{link}" for link in links]
    place = (PAGE + title, "page", "memory", title, title)
    item = Item(*place, updated, people=(author,), facets=tuple(facets), marks=tuple(sections))
    return Entry(item, content)


def facets(item: Item, name: str) -> list[str]:
    return [each[len(name) + 1 :] for each in item.facets if each.startswith(f"{name}:")]


def facet(item: Item, name: str) -> str | None:
    return next(iter(facets(item, name)), None)


def updated_at(item: Item) -> str:
    return datetime.fromtimestamp(item.time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
