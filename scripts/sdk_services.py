"""Rewrites `pensieve.sdk.own`, the Python clients of Tables and Files, from their schemas."""

import tempfile
from pathlib import Path

from pensieve.app.commons import Commons, Hosting
from pensieve.client.workspace.generating import python
from pensieve.client.workspace.generating.services import read_services
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile

FOLDER = Path(__file__).resolve().parent.parent / "src/pensieve/sdk/own"


def files() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        data = DataFolder(folder)
        database = open_database(data.database)
        commons = Commons(data, database, SettingsFile(data.settings), Hosting(is_team=True))
        specs = [each.model_dump(mode="json") for each in commons.broker.specs(OWNER)]
        commons.close()
        database.dispose()
    services = read_services(specs)
    modules = {f"{each.file}.py": python.service_file(each) for each in services}
    return {"__init__.py": python.index(services), **modules}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
