"""The three ways to get Pensieve, each from a copy of the tracked files and used from elsewhere."""

import json
import os
import shutil
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from support import ROOT, make_repo

pytestmark = pytest.mark.slow


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(home, monkeypatch):
    monkeypatch.setenv("PENSIEVE_PORT", "0")
    folder = home / "a clone"
    for name in ("src", "scripts"):
        untracked = shutil.ignore_patterns("__pycache__", "node_modules")
        shutil.copytree(ROOT / name, folder / name, ignore=untracked)
    for name in ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", "run", ".gitignore"):
        shutil.copy(ROOT / name, folder / name)
    return make_repo(folder, {})


@pytest.mark.parametrize("way", ["run", "wheel", "git"])
def test_install_and_search(clone, home, way):
    command = clone / "run"
    if way != "run":
        run(sys.executable, "-m", "venv", home / "venv")
        pip, command = home / "venv/bin/pip", home / "venv/bin/pensieve"
        package = f"git+{clone.as_uri()}"
        if way == "wheel":
            run(pip, "wheel", "--no-deps", "--wheel-dir", home / "dist", clone)
            (package,) = (home / "dist").glob("*.whl")
        run(pip, "install", "--constraint", clone / "constraints.txt", package)
    # The caller's own modules must not be imported, by the command or by its daemon.
    elsewhere = make_repo(
        home / "elsewhere", {"json.py": "raise SystemExit(9)", "pensieve.py": "raise SystemExit(9)"}
    )
    try:
        query = "where is the query parsed"
        hits = json.loads(
            run(
                command, "search", query, os.path.relpath(clone, elsewhere), "--json", cwd=elsewhere
            )
        )["hits"]
        url = json.loads(run(command, "--no-open", "--json"))["url"]
        with build_opener(ProxyHandler({})).open(f"{url}/static/vendor/LICENSES.txt") as file:
            assert b"preact" in file.read()
    finally:
        run(command, "stop")
    assert hits[0]["title"] == "src/pensieve/search/query.py"
