"""What a personal daemon and a team's server both serve: accounts, memory, workspace, evidence."""

from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from sqlalchemy import Engine

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.evidence.host import EvidenceHost
from pensieve.app.evidence.options import EvidenceOptions
from pensieve.app.feeds.index import FeedIndex
from pensieve.app.feeds.lookup import SharedLookup
from pensieve.app.meaning.embedding import Embedding
from pensieve.app.meaning.upkeep import Local
from pensieve.blobs.opening import open_store
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.core.vault import Vault
from pensieve.memory.access import Memory
from pensieve.memory.recall.recaller import Recaller
from pensieve.memory.recall.staleness import Citations, NoRepos
from pensieve.memory.remote.link import Link
from pensieve.memory.store.wiki import Wiki
from pensieve.workspace.broker.broker import Broker
from pensieve.workspace.broker.grants import forget_agent
from pensieve.workspace.drive.drive import Drive
from pensieve.workspace.drive.service import files_service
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
    evidence: EvidenceOptions = field(default_factory=EvidenceOptions)


class Commons:
    def __init__(
        self,
        data: DataFolder,
        database: Engine,
        settings: SettingsFile,
        hosting: Hosting,
        local: Local | None = None,
        citations: Citations | None = None,
    ) -> None:
        """A personal daemon adds its own sources to embed, and its repos to check citations in."""
        self.data, self.database, self.settings, self.hosting = data, database, settings, hosting
        self.citations = citations or NoRepos()
        self.vault = Vault(data, database, hosting.secret_key)
        self.accounts = Accounts(database, self.vault, hosting.is_team, hosting.shared_token)
        self._build_index(local)
        self._build_memory()
        self._build_workspace()
        self.evidence = EvidenceHost(data, database, self.vault, settings, hosting.evidence)
        self.index.follow([self.wiki.feed, self.tables.feed, self.drive.feed])
        self.shared = SharedLookup(self.index, self.memory)

    def _build_index(self, local: Local | None) -> None:
        data, settings = self.data, self.settings.current
        self.embedding = Embedding(data, settings, lambda: self.index.shelved(), local)
        self.index: FeedIndex = FeedIndex(
            self.database, Path(data.index), self.embedding, has_replicas=self.hosting.is_team
        )

    def _build_memory(self) -> None:
        self.recaller = Recaller(self.index)
        self.wiki = Wiki(self.database, self.recaller)
        link = None if self.hosting.is_team else Link(self.database, self.vault, self.settings)
        self.memory = Memory(self.wiki, link)

    def _build_workspace(self) -> None:
        database, vault, hosting = self.database, self.vault, self.hosting
        self.store = cache(partial(open_store, hosting.store or self.data.store))
        """Opens it on first use. `store().check()` says whether it can be used now."""
        self.tables, self.drive = Tables(database), Drive(database, vault, self.store)
        services = [tables_service(self.tables), files_service(self.drive)]
        self.broker = Broker(database, vault, services, is_team=hosting.is_team)
        self.accounts.agents.on_delete(forget_agent)

    def start(self) -> None:
        self.index.start()
        self.embedding.start()
        self.drive.start()
        self.wiki.start()

    def stop(self) -> None:
        """Stop background work and release the requests that wait for it."""
        self.index.stop()
        self.embedding.stop()
        self.drive.stop()
        self.wiki.stop()

    def close(self) -> None:
        self.stop()
        self.memory.close()
        self.embedding.close()
        self.index.close()
        self.broker.close()
        self.evidence.close()
        self.accounts.close()
        self.tables.close()
