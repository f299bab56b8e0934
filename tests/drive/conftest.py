import pytest

from pensieve.app.commons import Commons, Hosting
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile

from drive_support import FolderPlace, S3Place
from minio_server import running_minio


@pytest.fixture(scope="session")
def minio():
    with running_minio() as server:
        yield server


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def place(request, tmp_path, monkeypatch):
    """An empty store: a test that uses this runs on each kind."""
    if request.param == "folder":
        return FolderPlace(tmp_path / "store")
    place = S3Place(request.getfixturevalue("minio"))
    for name, value in place.environment.items():
        monkeypatch.setenv(name, value)
    return place


@pytest.fixture
def commons(database, place, tmp_path):
    (data := DataFolder(tmp_path / "server")).create()
    hosting = Hosting(is_team=True, store=place.address)
    built = Commons(data, database, SettingsFile(data.settings), hosting)
    built.start()
    yield built
    built.close()
