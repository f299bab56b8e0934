import os

import pytest

from pensieve import PensieveError
from pensieve.sources.git.checkout import inspect, normalise_remote

from support import git, make_repo, write


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Acme/shop.git",
        "https://user:p@ss@example.com:8443/acme/shop/",
        "git@example.com:acme/shop.git",
        "ssh://git@example.com:22/acme/shop",
        "example.com:/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_repo(url):
    assert normalise_remote(url) == "example.com/acme/shop"


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\code\\shop"])
def test_a_local_path_is_no_network_remote(url):
    assert normalise_remote(url) is None


def test_folders_of_one_name_are_different_repos(home):
    first, second = (make_repo(home / side / "app", {"a": "a"}) for side in "xy")
    assert inspect(str(first)).repo != inspect(str(second)).repo


def test_a_repo_s_config_runs_nothing_and_git_s_folder_is_untouched(app, home):
    repo = make_repo(home / "r", {"a.txt": "word", ".gitattributes": "* filter=Odd.name diff=x\n"})
    program = write(home, {"program": f"#!/bin/sh\ntouch {home}/ran\ncat\n"}) / "program"
    program.chmod(0o755)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "filter.Odd.name.clean",
        "filter.Odd.name.process",
        "diff.external",
        "diff.x.textconv",
        "gpg.program",
        "core.sshCommand",
    ):
        git(repo, "config", key, program)
    git(repo, "config", "filter.Odd.name.required", "true")
    git(repo, "config", "log.showSignature", "true")
    write(repo, {"a.txt": "word"})  # The same size and a new time: git must compare the content.
    os.utime(repo / "a.txt", (1, 1))

    def git_folder():
        return {
            path: path.stat().st_mtime_ns for path in [repo / ".git", *(repo / ".git").rglob("*")]
        }

    before = git_folder()
    assert app.titles("word since:3d", repo) == ["a.txt"]
    app.inner.sync()
    assert not (home / "ran").exists()
    assert git_folder() == before


def test_a_repo_cannot_pull_in_a_folder_by_listing_it_as_a_worktree(app, home):
    private = make_repo(home / "private", {"a.txt": "word"})
    repo = make_repo(home / "r", {"b.txt": "word"})
    write(
        repo / ".git/worktrees/x",
        {"gitdir": f"{private}/.git\n", "HEAD": "ref: refs/heads/main\n", "commondir": "../..\n"},
    )
    app.search("word", repo)
    assert app.titles("word") == ["b.txt"]


def test_git_variables_in_the_environment_are_not_followed(app, home, monkeypatch):
    repo = make_repo(home / "r", {"a.txt": "word", ".gitignore": "b.txt", "b.txt": "word"})
    monkeypatch.setenv("GIT_DIR", str(make_repo(home / "other", {"b.txt": "x"}) / ".git"))
    assert app.titles("word", repo) == ["a.txt"]


def test_a_broken_repo_is_reported_and_recovers(app, home):
    repo = make_repo(home / "r", {"a.txt": "word"})
    config = (repo / ".git/config").read_bytes()
    write(repo, {".git/config": "[broken"})
    with pytest.raises(PensieveError, match="bad config"):
        app.search("word", repo)
    write(repo, {".git/config": config})
    assert app.titles("word", repo) == ["a.txt"]


def test_a_repo_with_no_commit(app, home):
    git(repo := write(home / "r", {"a.txt": "word"}), "init", "-q")
    assert app.titles("word since:1d", repo) == ["a.txt"]
