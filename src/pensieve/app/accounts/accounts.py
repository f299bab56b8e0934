"""`commons.accounts`."""

import time

from sqlalchemy import Engine

from pensieve.app.accounts.agents import Agents
from pensieve.app.accounts.bearers import Bearers
from pensieve.app.accounts.entrance import Entrance
from pensieve.app.accounts.links import Links
from pensieve.app.accounts.members import Members
from pensieve.app.accounts.oauth.apps import Apps
from pensieve.app.accounts.oauth.consents import Consents
from pensieve.app.accounts.oauth.passes import Passes
from pensieve.app.accounts.rules import Clock, rights_here
from pensieve.app.accounts.tokens import Tokens
from pensieve.core.errors import InvalidRequestError
from pensieve.core.vault import Vault


class Accounts:
    def __init__(
        self,
        database: Engine,
        vault: Vault,
        is_team: bool,
        shared_token: str | None = None,
        clock: Clock = time.time,
    ) -> None:
        self.is_team, self.rights = is_team, rights_here(is_team)
        self.bearers = Bearers(database, is_team, shared_token, clock)
        self.agents = Agents(database, clock)
        self.tokens = Tokens(database, self.rights, clock)
        self.members = Members(database, clock)
        self.links = Links(database, clock)
        self.entrance = Entrance(database, clock)
        self.apps = Apps(database, vault, clock)
        self.consents = Consents(database, self.rights, clock)
        self.passes = Passes(database, clock)

    def require_team(self) -> None:
        if not self.is_team:
            raise InvalidRequestError(
                "Accounts belong to a team's server, and this is a personal daemon. "
                "Start `pensieve serve`, and name its data folder with --data."
            )

    def close(self) -> None:
        self.bearers.close()
