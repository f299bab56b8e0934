import os
from pathlib import Path

import pytest

from pensieve.agents.hosts import Machine
from pensieve.app.addons import Addons
from pensieve.core.paths import DEFAULT_PORT, DataFolder


class User:
    """A home with no agent on its PATH, and a data folder beside it."""

    def __init__(self, home, data="data", platform="linux"):
        self.home, self.data = home, DataFolder(home.parent / data)
        self.environ = {"HOME": str(home), "USERPROFILE": str(home), "PATH": str(home / "bin")}
        self.platform, self.port = platform, DEFAULT_PORT

    def on(self, data="data", platform="linux"):
        return User(self.home, data, platform)

    @property
    def addons(self):
        return Addons(self.data, Machine(self.environ, self.platform))

    def has(self, *folders):
        for folder in folders:
            (self.home / folder).mkdir(parents=True, exist_ok=True)

    def add(self, *names, **options):
        return {each.name: each for each in self.addons.change(names, self.port, **options).results}

    def remove(self, *names, **options):
        return self.add(*names, remove=True, **options)

    def states(self):
        return {each.name: each.state for each in self.addons.listing(self.port).addons}

    def snapshot(self):
        found = {}
        for folder, folders, files in os.walk(self.home):
            for path in (Path(folder, name) for name in folders + files):
                content = os.readlink(path) if path.is_symlink() else None
                content = content or (path.is_file() and path.read_bytes())
                found[path.relative_to(self.home).as_posix()] = (content, path.lstat().st_mode)
        return found


@pytest.fixture
def user(home):
    return User(home)
