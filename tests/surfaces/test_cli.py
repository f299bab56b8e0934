import os
import pty
import subprocess
import sys

import pytest

from support import make_repo, need, write


@pytest.fixture(scope="module")
def repo(shared_cli):
    files = {
        "src/cart.py": "def cart_total():\n    return '--dry-run'\n",
        "notes.md": "The total \x1b]0;title\x07 is a draft.\n",
    }
    shared_cli.json("repo", "index", folder := make_repo(shared_cli.home / "shop", files))
    return folder


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["cart_total", "--limit", "1"], "src/cart.py:1  def cart_total():\n"),
        (["--kind", "code", "total", "."], "src/cart.py:1  def cart_total():\n"),
        (["--dry-run"], "src/cart.py:2  return '--dry-run'\n"),
        (["--limit=3", "-draft total", "."], "src/cart.py:1  def cart_total():\n"),
        (["-"], "notes.md:1  The total ]0;title is a draft.\n"),
        (["absent"], ""),
    ],
)
def test_search(shared_cli, repo, arguments, output):
    done = shared_cli.run("search", *arguments, cwd=repo, stdin="draft\n")
    assert (done.returncode, done.stdout) == (0, output)


def test_on_a_terminal_matches_are_highlighted(shared_cli, repo):
    ours, theirs = pty.openpty()
    shared_cli.start("search", "total", "--kind", "code", cwd=repo, stdout=theirs).wait()
    assert b"def cart_\x1b[1;33mtotal\x1b[0m():" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


def test_read_cannot_steer_the_terminal(shared_cli, repo):
    assert (
        shared_cli.run("read", "notes.md:1", cwd=repo).stdout
        == "1  The total \ufffd]0;title\ufffd is a draft.\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "two", "words"], "in quotes"),
        (["search", "a", "notes.md"], "is a file"),
        (["search", " "], "empty"),
        (["search", "a", "--kind", "banana"], "no kind"),
        (["search", "a", "--scope", "absent"], "no scope"),
        (["search", "a" * 30_000], "20,000"),
        (["status", "--port", "http"], "port must be"),
        (["status", "--data", "notes.md"], "as the data folder"),
        (["settings", "set", "sweep_depth", "deep"], "sweep_depth"),
        (["scope", "save", "a", "nowhere"], "neither"),
        (["repo", "remove", ".."], "not in a source"),
    ],
)
def test_an_error_is_one_sentence_on_stderr(shared_cli, repo, arguments, message):
    done = shared_cli.run(*arguments, "--json", cwd=repo)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_the_life_of_a_repo(cli, home):
    repo = make_repo(home / "r", {"a.py": "word", "logo.png": "x"})
    assert "is not indexed" in cli.run("search", "word", cwd=repo).stderr
    assert "is not indexed" in cli.run("repo", "status", cwd=repo).stdout
    assert "1 file" in cli.run("repo", "index", cwd=repo).stdout
    assert "logo.png" in cli.run("repo", "status", cwd=repo).stdout
    assert "Synced 1 source, 1 file" in cli.run("sync").stdout
    assert "skipped" in cli.run("repo", "skip", cwd=repo).stdout
    assert "skipped" in cli.run("status").stdout
    assert cli.json("repo", "remove", cwd=repo)["indexed"] is False
    assert cli.json("search", "word")["hits"] == []


def test_a_search_imports_almost_nothing(shared_cli, repo):
    command = [sys.executable, "-X", "importtime", "-m", "pensieve", "search", "total", str(repo)]
    done = subprocess.run(
        command, env=shared_cli.environment, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pensieve.cli.parser" in imported
    if sys.version_info >= (3, 14):
        imported.discard("dataclasses")  # argparse's colours need it.
    assert not imported & {
        "typing",
        "dataclasses",
        "http.client",
        "subprocess",
        "pydantic",
        "rich",
        "mcp",
    }


COMPLETE = {
    "bash": "source {}; COMP_WORDS=(pensieve repo in); COMP_CWORD=2; "
    "_shtab_pensieve; echo $COMPREPLY",
    "fish": "source {}; complete -C 'pensieve repo in'",
    # Zsh completes only at a prompt, so here its script is loaded and its table of actions read.
    "zsh": "autoload -U compinit; compinit -uD; source {}; functions _shtab_pensieve_repo_commands",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_completion(shared_cli, tmp_path, shell):
    need(shell)
    write(tmp_path, {"script": shared_cli.run("completion", shell).stdout})
    command = [shell, "-c", COMPLETE[shell].format(tmp_path / "script")]
    done = subprocess.run(
        command, env=shared_cli.environment, capture_output=True, text=True, check=True
    )
    assert "index" in done.stdout
