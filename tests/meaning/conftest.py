import pytest

from fake_embeddings import FakeEmbeddings

SYNONYMS = {"automobile": "car", "purchase": "buy", "physician": "doctor", "erase": "delete"}


@pytest.fixture
def server():
    with FakeEmbeddings(SYNONYMS) as fake:
        yield fake


@pytest.fixture
def meant(app, server):
    """The application, searching by meaning through the fake server."""
    app.inner.models.use(server.url)
    return app
