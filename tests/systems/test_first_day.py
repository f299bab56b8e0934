"""Each part once, through the real command, with nothing that only one system has.

This is what the GitHub workflow runs on macOS and Windows.
"""

import sys

import pytest

from pensieve.app.demo.maker import make_sample

from support import Cli, git, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    make_sample(home := tmp_path_factory.mktemp("first day é").resolve())
    command = Cli(home)
    command.json("sync")
    yield command
    command.run("stop")


def test_find_follows_an_edit(cli):
    folder = write(cli.home / "notes", {"naïve.md": "breakwater\r\n"})
    [hit] = cli.json("search", "breakwater", folder)["hits"]
    assert hit["path"] == str(folder / "naïve.md")
    write(folder, {"naïve.md": "a lighthouse\r\n"})
    cli.json("sync")
    assert cli.json("search", "breakwater", folder)["hits"] == []


def test_finish_has_threads_and_reads_a_diff_that_is_not_utf_8(cli):
    assert cli.json("threads")["threads"]
    repo = cli.home / "code/storefront"
    git(write(repo, {"latin.txt": "caf\xe9\n".encode("latin-1")}), "add", "latin.txt")
    assert "latin.txt" in str(cli.json("whose", cwd=repo)["files"])


def test_remember(cli):
    cli.json("memory", "import", write(cli.home / "vault", {"Tides.md": "High water is at noon."}))
    assert "noon" in cli.run("memory", "recall", "when is high water").stdout


def test_act(cli):
    project = write(cli.home / "project", {"out/a.bin": b"\r\n\x1a\xff"})
    write(project, {"hello.ts": "console.log(6 * 7);"})
    assert cli.run("run", "hello.ts", cwd=project).stdout == "42\n"
    cli.json("files", "upload", "out", "kept/", cwd=project)
    cli.json("files", "download", "kept/", "back", cwd=project)
    assert (project / "back/a.bin").read_bytes() == b"\r\n\x1a\xff"


def test_prove(cli):
    done = cli.run("wrap", "--run", "first", "--", sys.executable, "-c", "print(6 * 7)")
    assert (done.returncode, done.stdout) == (0, "42\n"), done.stderr
    assert '"intact":true' in cli.run("verify", "run/first", "--json").stdout.replace(" ", "")


def test_a_backup_of_a_running_daemon_is_restored(cli):
    sessions = cli.json("sessions")["sessions"]
    cli.json("backup", file := cli.home / "all.tar.zst")
    cli.json("stop")
    cli.json("restore", file, "--replace")
    cli.json("sync")
    assert {each["id"] for each in cli.json("sessions")["sessions"]} == {e["id"] for e in sessions}
