"""The parts of Tables, built once. Those that need NumPy or a file format wait to be used."""

from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from pensieve.core.access import Principal, Right
from pensieve.workspace.tables.catalog import Catalog
from pensieve.workspace.tables.feed import TablesFeed
from pensieve.workspace.tables.fields import Fields
from pensieve.workspace.tables.query.cache import Cache
from pensieve.workspace.tables.records import Records
from pensieve.workspace.tables.transfer.options import ExportParams

if TYPE_CHECKING:
    from pensieve.workspace.tables.query.queries import Queries
    from pensieve.workspace.tables.transfer.exports import Export
    from pensieve.workspace.tables.transfer.imports import Imports


class Tables:
    def __init__(self, database: Engine) -> None:
        self._database, self._cache = database, Cache()
        self.catalog, self.fields = Catalog(database), Fields(database)
        self.records, self.feed = Records(database), TablesFeed(database)

    @cached_property
    def queries(self) -> "Queries":
        from pensieve.workspace.tables.query.queries import Queries

        return Queries(self._database, self._cache)

    @cached_property
    def imports(self) -> "Imports":
        from pensieve.workspace.tables.transfer.imports import Imports

        return Imports(self._database)

    def export(self, principal: Principal, params: ExportParams) -> "Export":
        from pensieve.workspace.tables.transfer.exports import export

        principal.require(Right.TABLES)
        return export(*self.queries.everything(params), params.format)

    def close(self) -> None:
        self._cache.clear()
