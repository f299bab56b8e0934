"""The pages that an agent may want to read next."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from pensieve.search.index import Snapshot
from pensieve.search.items import Item
from pensieve.search.sections import JOURNAL

MOST_LEADS = 8
_LINKING_PAGES = 3


def leads(snapshot: Snapshot, shown: Sequence[Item], matched: Iterable[Item]) -> tuple[str, ...]:
    """Other pages that matched come first, and then what the best pages link to."""
    linked = _linked(snapshot, shown[:_LINKING_PAGES])
    seen = {each.title for each in shown}

    def further() -> Iterator[str]:
        for item in chain(matched, (each for each in linked if each.facet("type") != JOURNAL)):
            if item.facet("type") and item.title not in seen:
                seen.add(item.title)
                yield item.title

    return tuple(islice(further(), MOST_LEADS))


def _linked(snapshot: Snapshot, pages: Sequence[Item]) -> Iterator[Item]:
    items = snapshot.items
    for title in (title for page in pages for title in page.facets_of("link")):
        # The index folds more than titles do, which ignore the case of ASCII letters alone.
        for _, address in items.top(items.term("file", title.casefold()), 4):
            if (
                item := snapshot.entry(address).item
            ).title.encode().lower() == title.encode().lower():
                yield item
