"""Builds the roster from the features that it draws on."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from pensieve.app.connections.stock import Stock
from pensieve.app.demo.sample import Sample
from pensieve.app.library import Library
from pensieve.app.people.owners import Owners
from pensieve.app.people.pictures import Pictures
from pensieve.app.people.register import Register
from pensieve.app.people.roster import Roster
from pensieve.app.threads.keeper import Keeper
from pensieve.app.views import Views
from pensieve.core.paths import DataFolder
from pensieve.core.settings import Settings
from pensieve.sources.connections.items import Collected


class _MadeUp(NamedTuple):
    path: str
    item: Collected


def build_roster(
    data: DataFolder,
    database: Engine,
    library: Library,
    views: Views,
    owners: Owners,
    stock: Stock,
    keeper: Keeper,
    settings: Callable[[], Settings],
    sample: Sample | None,
) -> Roster:
    def may_ask(service: str) -> bool:
        """What was only seen in a session gives no leave to contact its service."""
        if not settings().people_pictures:
            return False
        live = {each.name for each in stock.on() if each.way != "sessions"}
        return any(e.connection in live and e.item.service == service for e in stock.now.items)

    made_up = [_MadeUp(data.connections, item) for item in sample.items] if sample else None
    return Roster(
        *(Register(database), library, views, owners),
        Pictures(Path(data.people), may_ask),
        items=lambda: made_up or stock.now.items,
        board=lambda: keeper.board,
    )
