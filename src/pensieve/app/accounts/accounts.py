"""`commons.accounts`."""

import time
from collections.abc import Callable

from sqlalchemy import Engine

from pensieve.app.accounts.agents import Agents
from pensieve.app.accounts.bearers import Bearers
from pensieve.app.accounts.rules import rights_here
from pensieve.app.accounts.tokens import Tokens
from pensieve.core.vault import Vault


class Accounts:
    def __init__(
        self,
        database: Engine,
        vault: Vault,
        is_team: bool,
        shared_token: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.is_team, self.rights = is_team, rights_here(is_team)
        self.bearers = Bearers(database, shared_token, clock)
        self.agents = Agents(database, clock)
        self.tokens = Tokens(database, self.rights, clock)

    def close(self) -> None:
        self.bearers.close()
