"""A page as the index of feeds holds it. The wiki makes these, and recall reads them back."""

from collections.abc import Iterable
from itertools import islice

from pensieve.search.feeds import PAGE, Entry
from pensieve.search.items import MEMORY, Item

_MOST_LINKS, _MOST_SOURCES = 100, 12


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
    sources: Iterable[str] = (),
    links: Iterable[str],
    sections: Iterable[tuple[int, str]],
) -> Entry:
    """`sections` has the line at which each begins, from 1, and its label.

    The lead's label is empty, and it begins after the front matter. Lines end at `\\n` alone.
    """
    facts = {"rev": str(rev), "type": type, "confidence": confidence}
    facets = [f"{name}:{value}" for name, value in facts.items() if value]
    facets += [f"tag:{tag}" for tag in tags] + [
        f"link:{link}" for link in islice(links, _MOST_LINKS)
    ]
    facets += [f"source:{each[:300]}" for each in islice(sources, _MOST_SOURCES)]
    place = (PAGE + title, "page", MEMORY, title, title)
    item = Item(*place, updated, people=(author,), facets=tuple(facets), marks=tuple(sections))
    return Entry(item, content)
