import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import argon2
import pytest

from pensieve.app.accounts.accounts import Accounts
from pensieve.app.accounts.records import Role
from pensieve.app.accounts.rules import Visitor
from pensieve.core.access import OWNER
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.core.vault import Vault


class Clock:
    now = 2e9

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def replica(database, clock, tmp_path, monkeypatch):
    """Makes accounts that share only the database. Their hashes are cheap, unlike a server's."""
    cheap = partial(argon2.PasswordHasher, time_cost=1, memory_cost=64, parallelism=1)
    monkeypatch.setattr(argon2, "PasswordHasher", cheap)
    made = []

    def another(is_team=True, shared=None):
        vault = Vault(DataFolder(tmp_path), database, "k" * 32)
        made.append(Accounts(database, vault, is_team, shared, clock))
        return made[-1]

    yield another
    for each in made:
        each.close()


@pytest.fixture
def accounts(replica):
    return replica()


@pytest.fixture
def person(accounts):
    """Invites and joins someone, and gives their browser's key and who that is."""

    def joined(name, role=Role.MEMBER):
        code = accounts.links.invite(OWNER, "", "", role).link.partition("#")[2]
        key = accounts.entrance.join(code, name, f"the password of {name}", Visitor())
        return key, accounts.bearers.identify(key)

    return joined


@pytest.fixture
def race():
    """Starts functions together, and gives what each returned or the error that it raised."""

    def run(*functions):
        start = threading.Barrier(len(functions))

        def outcome(function):
            start.wait()
            try:
                return function()
            except PensieveError as error:
                return error

        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(outcome, functions))

    return run
