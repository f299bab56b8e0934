import pytest

from sdk_support import FakeWorkspace


@pytest.fixture
def fake():
    server = FakeWorkspace()
    yield server
    server.close()


@pytest.fixture
def folder(home):
    (path := home / "project").mkdir()
    return path
