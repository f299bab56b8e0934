import pytest
from tables_support import Agent

from pensieve.core.database import open_database
from pensieve.workspace.tables.store import Tables


@pytest.fixture
def agent(database):
    yield Agent(tables := Tables(database))
    tables.close()


@pytest.fixture(scope="module")
def lone_agent(tmp_path_factory):
    """On one SQLite database, for the many cases in which the database plays no part."""
    database = open_database(str(tmp_path_factory.mktemp("tables") / "pensieve.db"))
    yield Agent(tables := Tables(database))
    tables.close()
    database.dispose()
