"""A team's server: memory and the workspace, and no local sources."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from pensieve.app.commons import Commons, Hosting
from pensieve.core.build import VERSION
from pensieve.core.database import is_sqlite, open_database
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile


@dataclass(frozen=True, slots=True)
class TeamStatus:
    pid: int
    version: str
    port: int
    data: str
    busy: bool
    problems: list[str]
    url: str
    database: Literal["SQLite", "PostgreSQL"]
    store: str
    evidence_store: str
    conforming: bool
    """Whether the store of evidence is write-once."""
    is_team: bool = True


class Team:
    def __init__(
        self, data: DataFolder, database: str | None, hosting: Hosting, *, meaning: bool
    ) -> None:
        # A file of its own, in case this folder is also used by a personal daemon.
        settings = SettingsFile(data.team_settings, None)
        settings.update(lambda _: {"search_by_meaning": "on" if meaning else "off"})
        self.commons = Commons(data, open_database(database or data.database), settings, hosting)
        # Or a backup might take a SQLite file that is left over for the server's database.
        if database:
            Path(data.on_postgresql).touch(0o600)
        else:
            Path(data.on_postgresql).unlink(missing_ok=True)
        self.commons.vault.check()
        self.commons.store()
        self.commons.start()

    def failing(self) -> list[str]:
        """Name the parts that a request needs, and that do not answer."""
        failing = []
        try:
            with self.commons.database.connect() as connection:
                connection.execute(select(1))
        except SQLAlchemyError:
            failing.append("database")
        try:
            self.commons.store().check()
        except PensieveError:
            failing.append("store")
        if self.commons.evidence.problem():
            failing.append("evidence")
        return failing

    def status(self, port: int, url: str) -> TeamStatus:
        commons, failing = self.commons, self.failing()
        return TeamStatus(
            pid=os.getpid(),
            version=VERSION,
            port=port,
            data=commons.data.path,
            busy=not failing and (commons.index.is_busy() or commons.embedding.is_busy()),
            problems=[self._problem(part) for part in failing] + commons.index.problems(),
            url=url,
            database="SQLite" if is_sqlite(commons.database) else "PostgreSQL",
            store=commons.hosting.store or commons.data.store,
            evidence_store=commons.evidence.place,
            conforming=bool(commons.evidence.known_conformance()),
        )

    def _problem(self, part: str) -> str:
        return (part == "evidence" and self.commons.evidence.problem()) or (
            f"The {part} does not answer."
        )

    def close(self) -> None:
        self.commons.close()
        self.commons.database.dispose()
