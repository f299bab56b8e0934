"""What a search needs of each session, kept in memory for the latest few thousand."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pensieve.agents.registry import AGENTS
from pensieve.app.sessions.catalog import Catalog, Row, marks_for
from pensieve.app.sessions.session import Session, sessions_of
from pensieve.search.conversations.index import Turn
from pensieve.search.documents import tag
from pensieve.search.items import Item

_MOST_CARDS = 2000


def item_of(agent: str, kind: str, cwd: str, title: str = "", time: float = 0.0) -> Item:
    # The folder is one path segment, so that a scope's area holds that folder and none below it.
    facets = (f"project:{cwd.casefold()}",)
    return Item("", kind, AGENTS[agent].source, f"{tag(cwd)}/", title, time, facets=facets)


def own_title(row: Row) -> str:
    """A fork's title is often its parent's, which would then be found twice."""
    is_own = row.head.turns > row.unsearched and not (row.head.title and row.unsearched)
    return row.title if is_own else ""


class Card(NamedTuple):
    item: Item
    session: Session


class Cards:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._cards: dict[int, Card] = {}

    def renew(self, numbers: Collection[int], ids: Collection[str]) -> None:
        """Call after a commit. A search that read before it is adding to the old dictionary."""
        kept = {
            n: card for n, card in self._cards.copy().items() if card.session.first.id not in ids
        }
        self._cards = kept
        self.get(sorted(numbers)[: _MOST_CARDS - len(kept)] if len(kept) < _MOST_CARDS else [])

    def get(self, numbers: Iterable[int]) -> dict[int, Card]:
        cards = self._cards
        found = {number: cards.get(number) for number in numbers}
        if unread := [number for number, card in found.items() if card is None]:
            same_id = f"id IN (SELECT id FROM sessions WHERE number IN ({marks_for(unread)}))"
            rows = self._catalog.rows(f"{same_id} AND kind IN ('session', 'memory')", *unread)
            if len(cards) > _MOST_CARDS * 1.5:
                cards.clear()
            for session in sessions_of(rows):
                for row in session.rows:
                    item = item_of(
                        row.agent, row.kind, row.head.cwd, own_title(row), row.head.updated
                    )
                    cards[row.number] = card = Card(item, session)
                    if row.number in found:
                        found[row.number] = card
        return {number: card for number, card in found.items() if card}

    def items(self, keys: Collection[int]) -> dict[int, Item]:
        return {key: card.item for key, card in self.get(keys).items()}

    def passages(self, slots: Collection[int]) -> dict[int, Turn]:
        return self._catalog.passages(slots)
