"""What a personal daemon and a team's server both serve: accounts, memory and the workspace."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sqlalchemy import Engine

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.feeds.index import FeedIndex
from pensieve.app.feeds.lookup import SharedLookup
from pensieve.app.meaning.embedding import Embedding
from pensieve.blobs.opening import open_store
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.core.vault import Vault
from pensieve.memory.access import Memory
from pensieve.memory.recall.recaller import Recaller
from pensieve.memory.recall.staleness import Citations, NoRepos
from pensieve.memory.remote.link import Link
from pensieve.memory.store.wiki import Wiki
from pensieve.search.feeds import Feed
from pensieve.workspace.broker.broker import Broker
from pensieve.workspace.broker.grants import forget_agent
from pensieve.workspace.drive.drive import Drive
from pensieve.workspace.drive.service import files_service
from pensieve.workspace.services import OwnService
from pensieve.workspace.tables.service import tables_service
from pensieve.workspace.tables.store import Tables


@dataclass(frozen=True, slots=True)
class Hosting:
    """How a team's server was started. The defaults are a personal daemon's."""

    is_team: bool = False
    store: str | None = None
    """A folder or an `s3://` URL. None is `store` in the data folder."""
    secret_key: str | None = None
    shared_token: str | None = None
    """One token that may read and write the wiki, for clients that know of no accounts."""


class Commons:
    def __init__(
        self, data: DataFolder, database: Engine, settings: SettingsFile, hosting: Hosting
    ) -> None:
        self.data, self.database, self.settings, self.hosting = data, database, settings, hosting
        self.vault = Vault(data, database, hosting.secret_key)
        self._feeds: list[Feed] = []
        self._services: list[OwnService] = []

        self.index = FeedIndex(database, Path(data.index), has_replicas=hosting.is_team)
        self.recaller = Recaller(self.index)
        self.citations: Citations = NoRepos()

        # accounts
        self.accounts = Accounts(database, self.vault, hosting.is_team, hosting.shared_token)

        # wiki
        self.wiki = Wiki(database, self.recaller)
        link = None if hosting.is_team else Link(database, self.vault, settings)
        self.memory = Memory(self.wiki, link)
        self._feeds.append(self.wiki.feed)

        # tables
        self.tables = Tables(database)
        self._services.append(tables_service(self.tables))
        self._feeds.append(self.tables.feed)

        # drive
        self.store = cache(partial(open_store, hosting.store or data.store))
        """Opens it on first use. `store().check()` says whether it can be used now."""
        self.drive = Drive(database, self.vault, self.store)
        self._services.append(files_service(self.drive))
        self._feeds.append(self.drive.feed)

        # broker
        self.broker = Broker(database, self.vault, self._services, is_team=hosting.is_team)
        self.accounts.agents.on_delete(forget_agent)

        # index
        self.index.follow(self._feeds)
        self.shared = SharedLookup(self.index, self.memory)
        # A personal daemon puts its own in this one's place, and runs that.
        self.index.embedding = self._embedding = Embedding(
            data, settings.current, self.index.shelved
        )

    def start(self) -> None:
        self.index.start()
        if self.hosting.is_team:
            self._embedding.start()
        self.drive.start()
        self.wiki.start()

    def stop(self) -> None:
        """Stop background work and release the requests that wait for it."""
        self.index.stop()
        self._embedding.stop()
        self.drive.stop()
        self.wiki.stop()

    def close(self) -> None:
        self.stop()
        self.memory.close()
        self.index.close()
        self._embedding.close()
        self.broker.close()
        self.accounts.close()
        self.tables.close()
