import pytest

from recall_support import Pages


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def pages(commons):
    """A team's."""
    return Pages(commons)


@pytest.fixture
def own(app):
    """A personal daemon's."""
    return Pages(app.inner.commons)
