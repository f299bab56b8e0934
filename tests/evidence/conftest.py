from contextlib import ExitStack

import pytest

from pensieve.core.database import open_database

from evidence_support import locked_bucket, running_sink
from minio_server import running_minio


@pytest.fixture(scope="session")
def minio():
    with running_minio() as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """The address of an empty store with Object Lock. Mark a test that uses it as slow."""
    return locked_bucket(minio, monkeypatch)


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def place(request, tmp_path):
    """An empty store: a test that uses this runs on each kind."""
    if request.param == "folder":
        return str(tmp_path / "store")
    return request.getfixturevalue("bucket")


@pytest.fixture
def sink(tmp_path, place):
    with running_sink(tmp_path / "sink", place) as opened:
        yield opened


@pytest.fixture
def folder_sink(tmp_path):
    """Its store is `tmp_path/sink/evidence/store`."""
    with running_sink(tmp_path / "sink") as opened:
        yield opened


@pytest.fixture
def locked_sink(tmp_path, bucket):
    with running_sink(tmp_path / "sink", bucket) as opened:
        yield opened


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def indexed_sink(request, tmp_path):
    """As `folder_sink`, with its index in each kind of database."""
    with ExitStack() as stack:
        database = None
        if request.param == "postgresql":
            url = stack.enter_context(request.getfixturevalue("postgres").database())
            stack.callback((database := open_database(url)).dispose)
        yield stack.enter_context(running_sink(tmp_path / "sink", database=database))
