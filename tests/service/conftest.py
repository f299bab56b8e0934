import os
import sys

import pytest

from service_fakes import FAKE, script


@pytest.fixture(autouse=True)
def fakes(home, tmp_path, monkeypatch):
    """First on PATH for every test, so that none can reach the developer's own manager."""
    folder = tmp_path / "fakes"
    for name in ("systemctl", "launchctl"):
        script(folder / name, f"#!{sys.executable} -IS\n{FAKE}")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    for name in ("DBUS_SESSION_BUS_ADDRESS", "INVOCATION_ID", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return folder
