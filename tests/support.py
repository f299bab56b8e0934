"""Real repos, a real application and the real command, all inside a test's scratch folder."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pensieve import Client
from pensieve.app.application import Application
from pensieve.app.views import Caller
from pensieve.client import launcher
from pensieve.core.paths import DataFolder

ROOT = Path(__file__).resolve().parent.parent
COMMAND = str(Path(sys.executable).with_name("pensieve"))


def home_variables(home):
    if sys.platform != "win32":
        return {"HOME": str(home)}
    places = {"HOME": "", "USERPROFILE": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}
    # Without these, Python there has no sockets and no temporary folder.
    system = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "PATHEXT")}
    return system | {name: str(Path(home, inner)) for name, inner in places.items()}


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def git(folder, *arguments, date=None):
    environment = os.environ | (
        {"GIT_COMMITTER_DATE": date, "GIT_AUTHOR_DATE": date} if date else {}
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files, date=None):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "change", date=date)
    return folder


def make_repo(folder, files, date=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    return commit(folder, files, date)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class App:
    """The application, in this process."""

    def __init__(self, data):
        self.data, self.tickets = data, ()
        self.open()

    def open(self):
        DataFolder(self.data).create()
        self.inner = Application(DataFolder(self.data), tickets=lambda: self.tickets)

    def close(self):
        self.inner.close()

    def restart(self):
        self.close()
        self.open()

    def configure(self, **changes):
        self.inner.management.update_settings(json.loads(json.dumps(changes, default=str)))

    def search(self, query, path=None, scope="all", cwd=None, **options):
        caller = Caller(scope, cwd and str(cwd), path and str(path))
        return self.inner.finder.search(query, caller, **options)

    def titles(self, *arguments, **options):
        return [hit.title for hit in self.search(*arguments, **options).hits]

    def paths(self, *arguments, **options):
        return [Path(hit.path) for hit in self.search(*arguments, **options).hits]

    def sessions(self, **options):
        return self.inner.sessions.sessions(Caller("all"), wait=60, **options).sessions

    def session(self, id):
        return self.inner.sessions.detail(id, Caller("all"), wait=60)

    def raw(self, id, **options):
        text, start = "", 1
        while start:
            page = self.inner.sessions.raw(id, Caller("all"), start, **options)
            text, start = text + page.text, page.next
        return text

    def choose(self, path, choice):
        return self.inner.management.choose(str(path), choice, Caller("all"))

    def source(self, path):
        return self.inner.management.folder(str(path)).source


class Cli:
    """The installed command, and through it a real daemon."""

    def __init__(self, home):
        self.home, self.data = home, home / ".pensieve"
        self.environment = home_variables(home) | {"PATH": os.environ["PATH"], "PENSIEVE_PORT": "0"}
        self.environment["HF_HUB_OFFLINE"] = "1"
        self.prefix = []

    def start(self, *arguments, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*self.prefix, COMMAND, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=cwd or self.home, env=self.environment, **pipes | options
        )

    def run(self, *arguments, cwd=None, stdin=""):
        process = self.start(*arguments, cwd=cwd, encoding="utf-8")
        output, errors = process.communicate(stdin, timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def client(self):
        """The daemon is started by the command, so that it has this environment."""
        if not launcher.find(DataFolder(self.data)):
            self.json("status")
        return Client(self.data)

    def processes(self):
        """Every live process that has this home."""
        found = []
        for process in psutil.process_iter(["environ"]):
            is_ours = (process.info["environ"] or {}).get("HOME") == str(self.home)
            if is_ours and process.pid != os.getpid() and is_alive(process):
                found.append(process)
        return found
