"""The ways to get Pensieve, each from a copy of the tracked files and used from elsewhere."""

import json
import os
import pty
import shutil
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from pensieve.core.build import VERSION

from support import ROOT, commit, make_repo, write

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
    if way == "run":
        first = subprocess.run([command, "--version"], capture_output=True, text=True)
        assert first.stdout == f"pensieve {VERSION}\n", first.stderr
        assert " s  Making the environment\n" in first.stderr
    else:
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
        pages = clone / "src/pensieve/server/web/static"
        files = [each.relative_to(pages) for each in pages.rglob("*") if each.is_file()]
        assert len(files) > 100
        for name in files:
            with build_opener(ProxyHandler({})).open(f"{url}/static/{name}") as served:
                assert served.read() == (pages / name).read_bytes(), name
    finally:
        run(command, "stop")
    assert hits[0]["title"] == "src/pensieve/search/query.py"


def piped(*arguments, **options):
    """Run install.sh as `curl … | sh -s --` does."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    script = (ROOT / "install.sh").read_text()
    return subprocess.run(["/bin/sh", "-s", "--", *map(str, arguments)], input=script, **options)


def test_the_script_installs_upgrades_and_starts_only_on_a_terminal(clone, home, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    elsewhere = write(home / "elsewhere", dict.fromkeys(("pip.py", "venv.py"), "exit(9)"))
    done, command = piped(clone.as_uri(), cwd=elsewhere), home / ".local/bin/pensieve"
    assert done.returncode == 0, done.stderr
    assert "not on your PATH" in done.stdout
    assert not (home / ".pensieve").exists()
    (home / ".claude").mkdir()
    run(command, "integrate", "recommended")
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["pensieve"]
    assert server["command"] == str(command)

    newer = "import sys\ndef main(): print('newer', sys.argv[1:])"
    commit(clone, {"src/pensieve/cli/main.py": newer})
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as output:
        assert piped(clone.as_uri(), stdout=output).returncode == 0
        assert shown.read(10_000).endswith(b"newer []\r\n")

    write(clone, {"src/pensieve/cli/main.py": "def main(): print('newest')"})
    assert run("sh", shutil.copy(ROOT / "install.sh", clone)).startswith("Installed newest as")


def test_the_script_says_what_is_missing_and_changes_nothing(home):
    def complaint(*arguments, programs=None):
        environment = dict(os.environ)
        for name in programs or ():
            if not (home / "bin" / name).exists():
                (home / "bin" / name).symlink_to(shutil.which(name))
            environment["PATH"] = str(home / "bin")
        done = piped(*arguments, env=environment, cwd=home)
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr.splitlines()[-1]

    (home / "bin").mkdir()
    assert "Say where Pensieve is" in complaint()
    assert "neither a folder nor a git URL" in complaint("nowhere")
    assert "is not Pensieve's repo" in complaint(home)
    assert "could not be cloned" in complaint((home / "gone").as_uri())
    assert "no git on PATH" in complaint(ROOT, programs=["grep"])
    assert "needs Python 3.11" in complaint(ROOT, programs=["git", "mktemp", "rm", "mkdir"])
    write(home, {".local/bin/pensieve": "another program"})
    assert "not put there by this script" in complaint(ROOT)
    assert (home / ".local/bin/pensieve").read_text() == "another program"
    assert not (home / ".local/share/pensieve/venv").exists()
