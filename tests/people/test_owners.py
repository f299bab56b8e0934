"""Ownership as a repo changes, and in repos that are odd."""

import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import known_history as known
import psutil
import pytest
from known_history import MAYA, ME, PRIYA, SAM, WALTER, blame_by_git, commit_as, functions

from pensieve.app.people import blamed, blaming
from pensieve.app.views import Caller

from support import eventually, git, is_alive, write


@pytest.fixture
def blames(monkeypatch):
    """The files that git is asked to blame."""
    asked, real = [], blamed.blame

    def noting(root, path, *rest, **options):
        asked.append(path)
        return real(root, path, *rest, **options)

    monkeypatch.setattr(blamed, "blame", noting)
    return asked


@pytest.fixture
def repo(home):
    folder = known.start(home / "shop")
    commit_as(folder, SAM, 20, {"a.py": functions("alpha"), "b.py": functions("beta")})
    commit_as(folder, MAYA, 10, {"a.py": functions("alpha", "again"), "c.py": functions("gamma")})
    return folder


def owned(app, folder):
    app.inner.knowledge.gaps(Caller(path=str(folder)))
    return dict(app.inner.owners.files(app.inner.library.sources.at(str(folder))))


def by_git(folder):
    paths = git(folder, "ls-files").splitlines()
    return {path: dict(Counter(blame_by_git(folder, path))) for path in paths}


def settle(app):
    eventually(lambda: not app.inner.status().busy)


@pytest.mark.slow
def test_one_more_commit_has_only_its_files_blamed_again_even_after_a_restart(app, repo, blames):
    assert owned(app, repo) == by_git(repo)
    settle(app)
    app.close()
    commit_as(repo, PRIYA, 1, {"b.py": functions("beta", "more")})
    blames.clear()
    app.open()
    settle(app)
    assert blames == ["b.py"]
    assert owned(app, repo) == by_git(repo)
    assert blames == ["b.py"]


@pytest.mark.slow
def test_a_question_blames_only_its_own_files_unless_in_developer_mode(app, repo, blames):
    app.search("gamma", repo)
    settle(app)
    assert blames == []
    assert app.inner.knowledge.experts("gamma", Caller(path=str(repo))).people[0].email == MAYA[1]
    settle(app)
    assert blames == ["c.py"]
    app.configure(search_by_meaning="off", mode="developer")
    settle(app)
    assert sorted(blames) == ["a.py", "b.py", "c.py"]


@pytest.mark.slow
def test_an_answer_with_no_time_to_wait_says_so_and_the_rest_follows(app, repo):
    app.search("gamma", repo)
    early = app.inner.knowledge.gaps(Caller(path=str(repo)), wait=0)
    assert (early.pending, early.complete) == ((0, 3), False)
    settle(app)
    assert app.inner.knowledge.gaps(Caller(path=str(repo)), wait=0).complete


@pytest.mark.slow
def test_a_switch_a_rebase_a_revert_and_an_amended_author_are_followed(app, repo, blames):
    def check(*expected):
        assert owned(app, repo) == by_git(repo)
        settle(app)
        assert set(blames) == set(expected)
        blames.clear()

    check("a.py", "b.py", "c.py")
    git(repo, "switch", "-qc", "side", "HEAD~")
    commit_as(repo, PRIYA, 5, {"b.py": functions("beta", "side")})
    check("a.py", "b.py")
    git(repo, "switch", "-q", "main")
    check()
    git(repo, "rebase", "-q", "main", "side")
    check("b.py")
    git(repo, "commit", "-q", "--amend", "--no-edit", "--author", "{} <{}>".format(*WALTER))
    check("b.py")
    git(repo, "revert", "--no-edit", "HEAD")
    check("b.py")


@pytest.mark.slow
def test_a_change_to_the_mailmap_or_the_ignored_commits_counts_at_once(app, repo, blames):
    commit_as(repo, PRIYA, 1, {"b.py": functions("beta", quote='"')})
    assert owned(app, repo)["b.py"] == {SAM[1]: 4, PRIYA[1]: 2}
    settle(app)
    blames.clear()
    write(repo, {".mailmap": f"not a line\nSam <new@acme.dev> <{SAM[1]}>\n"})
    assert owned(app, repo)["b.py"] == {"new@acme.dev": 4, PRIYA[1]: 2}
    assert blames == []
    short = git(repo, "rev-parse", "--short=10", "HEAD")
    write(repo, {".git-blame-ignore-revs": f"oops\r\n{'f' * 40}\r\n{short} # quotes\r\n--help\n"})
    assert owned(app, repo)["b.py"] == {"new@acme.dev": 6}


def test_neither_an_ignored_commit_nor_a_bot_under_a_persons_address_earns_lines(app, repo):
    commit_as(repo, PRIYA, 3, {"b.py": functions("beta") + "\n\n"})
    write(repo, {".git-blame-ignore-revs": git(repo, "rev-parse", "HEAD")})
    commit_as(repo, ("github-actions[bot]", SAM[1]), 1, {"version.py": "number = 2\n"})
    found = owned(app, repo)
    assert (found["b.py"], found["version.py"]) == ({SAM[1]: 6}, {})


@pytest.mark.slow
def test_the_lines_that_a_merge_is_bringing_are_not_yours(app, repo):
    git(repo, "switch", "-qc", "side")
    commit_as(repo, PRIYA, 5, {"b.py": functions("beta", "side"), "d.py": functions("delta")})
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "--no-commit", "side")
    found = owned(app, repo)
    assert (found["b.py"], found["d.py"]) == ({SAM[1]: 6}, {})
    assert "a merge" in app.inner.knowledge.gaps(Caller(path=str(repo))).notes[0]
    git(repo, "commit", "-qm", "Merge")
    assert owned(app, repo) == by_git(repo)


@pytest.mark.slow
def test_a_repo_that_is_removed_or_fails_holds_up_no_other(app, repo, home, monkeypatch):
    gone, failing = (shutil.copytree(repo, home / name) for name in ("gone", "failing"))
    for each in (gone, failing, repo):
        app.search("alpha", each)
    owners, source = app.inner.owners, app.inner.library.sources.at
    followed = owners.followed(source(str(gone)))
    app.choose(gone, "off")
    owners.background.want(followed)
    monkeypatch.setattr(blaming, "_RESTING_SECONDS", 0)
    monkeypatch.setattr(owners.followed(source(str(failing))), "blamed", lambda: 1 / 0)
    owners.want(source(str(failing)))
    app.configure(search_by_meaning="off", mode="developer")
    settle(app)
    assert owners.files(source(str(repo))) == by_git(repo)


def test_uncommitted_lines_are_yours(app, repo):
    edited = functions("alpha", "again").replace("cannot again", "never").replace("    ", "\t")
    write(repo, {"a.py": f"import os\n{edited}", "new.py": "one = 1\ntwo = 2", "staged.py": "x\n"})
    git(repo, "add", "staged.py")
    git(repo, "mv", "b.py", "moved é.py")
    assert owned(app, repo) == {
        "a.py": {ME[1]: 2, SAM[1]: 6, MAYA[1]: 5},
        "moved é.py": {SAM[1]: 6},
        "c.py": {MAYA[1]: 6},
        "new.py": {ME[1]: 2},
        "staged.py": {ME[1]: 1},
    }
    spans = app.inner.owners.lines(str(repo / "a.py"))
    assert [each.first for each in spans if each.author == ME[1]] == [1, 11]
    git(repo, "checkout", "a.py")
    assert owned(app, repo)["a.py"] == {SAM[1]: 6, MAYA[1]: 6}


@pytest.mark.slow
def test_a_worktree_has_its_own_branch_and_shares_the_rest(app, repo, home, blames):
    owned(app, repo)
    settle(app)
    blames.clear()
    git(repo, "worktree", "add", "-q", tree := home / "tree")
    commit_as(tree, PRIYA, 1, {"c.py": functions("gamma", "delta")})
    assert owned(app, tree) == by_git(tree)
    assert set(blames) == {"c.py"}
    assert owned(app, repo)["c.py"] == {MAYA[1]: 6}


def test_a_shallow_clone_credits_its_boundary_with_nothing_until_it_is_deepened(app, repo, home):
    commit_as(repo, PRIYA, 1, {"b.py": functions("beta", "more")})
    git(home, "clone", "-q", "--depth=2", repo.as_uri(), clone := home / "clone")
    assert owned(app, clone) == {"a.py": {}, "b.py": {PRIYA[1]: 6}, "c.py": {}}
    found = app.inner.knowledge.experts("gamma", Caller(path=str(clone)))
    assert (found.people, found.complete) == ([], False)
    assert "incomplete" in found.notes[0]
    (priya,) = app.inner.knowledge.owners_of(str(clone / "b.py"), Caller("all")).people
    assert priya.share == 0.5
    assert any("incomplete" in each for each in app.search("by:sam alpha", clone).notes)
    git(clone, "fetch", "-q", "--unshallow")
    assert owned(app, clone) == by_git(clone)


@pytest.mark.slow
def test_a_repo_with_no_commits_says_so(app, home):
    write(known.start(home / "new"), {"a.py": functions("alpha")})
    found = app.inner.knowledge.experts("alpha", Caller(path=str(home / "new")))
    assert found.people == []
    assert "incomplete" in found.notes[0]
    assert not app.inner.knowledge.gaps(Caller(path=str(home / "new"))).complete
    settle(app)


@pytest.mark.slow
def test_a_repo_that_has_lost_a_commit_credits_nobody_and_spoils_no_other(app, repo, home):
    broken = shutil.copytree(repo, home / "broken")
    app.search("alpha", broken)
    lost = git(broken, "rev-parse", "HEAD~")
    (broken / ".git/objects" / lost[:2] / lost[2:]).unlink()
    commit_as(broken, PRIYA, 1)
    app.search("alpha", repo)
    found = app.inner.knowledge.experts("alpha", Caller("all"))
    assert {file.path for each in found.people for file in each.files} == {str(repo / "a.py")}
    assert "cannot be read" in found.notes[0]
    settle(app)


@pytest.mark.slow
def test_a_killed_daemon_goes_on_where_it_stopped(cli, home):
    folder = known.start(home / "many")
    commit_as(folder, SAM, 1, {f"f{n}.py": functions(f"name{n}") for n in range(300)})
    calls, spy = home / "calls", write(home / "bin", {"git": ""}) / "git"
    spy.write_text(f'#!/bin/sh\necho "$@" >>{calls}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    cli.environment["PATH"] = f"{spy.parent}{os.pathsep}{os.environ['PATH']}"
    cli.json("search", "name0", folder)
    pid = cli.json("status")["pid"]
    cli.json("gaps", folder, "--no-wait")
    eventually(lambda: calls.read_text().count(" blame ") > 30)
    (daemon := psutil.Process(pid)).kill()
    eventually(lambda: not is_alive(daemon))
    eventually(lambda: not cli.json("status")["busy"], seconds=120)
    assert 300 <= calls.read_text().count(" blame ") <= 304
    assert cli.json("gaps", folder, "--no-wait")["complete"]
    assert not list(cli.data.glob("index/blame-*/scratch/*"))


@pytest.mark.slow
def test_a_partial_clone_fetches_nothing_and_counts_what_it_lacks(app, repo, home):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "-q", "--filter=blob:none", repo.as_uri(), clone := home / "clone")
    before = git(clone, "count-objects", "-v")
    assert "a.py" not in owned(app, clone)
    assert "partial clone" in app.inner.knowledge.gaps(Caller(path=str(clone))).notes[0]
    assert git(clone, "count-objects", "-v") == before
    settle(app)


def test_a_repos_config_runs_nothing_and_the_repo_is_not_written_to(app, repo, home):
    commit_as(repo, SAM, 1, {".gitattributes": "*.py diff=x filter=x\nc.py linguist-generated\n"})
    touch = f"touch {home / 'ran'}; cat"
    for key in ("diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean"):
        git(repo, "config", key, touch)
    for key, value in {"blame.ignoreRevsFile": "gone", "diff.noprefix": "true"}.items():
        git(repo, "config", key, value)
    write(repo, {"b.py": functions("beta") + "mine = 1\n"})

    def stamps():
        return {each: each.stat().st_mtime_ns for each in repo.rglob("*")}

    before, found = stamps(), owned(app, repo)
    assert (found["b.py"], "c.py" in found) == ({SAM[1]: 6, ME[1]: 1}, False)
    assert not (home / "ran").exists()
    assert stamps() == before


@pytest.mark.slow
def test_odd_names_and_encodings(app, home):
    folder = known.start(home / "odd repo")
    names = [
        "-rf.py",
        "with space.py",
        'quo"te.py',
        "日本語.py",
        ":(top)x.py",
        "st*r.py",
        "a\\b.py",
    ]
    files = {name: functions(f"in_{number}") for number, name in enumerate(names)}
    files |= {"latin.py": "café = 1\r\nthé = 2\r\n".encode("latin-1"), "empty.py": ""}
    commit_as(folder, SAM, 9, files | {"new\nline.py": "x\n", os.fsdecode(b"\xff.py"): "y\n"})
    git(folder, "config", "i18n.commitEncoding", "latin-1")
    rene = (os.fsdecode("René Ó".encode("latin-1")), "rene@acme.dev")
    commit_as(folder, rene, 5, {name: files[name] + "added_later = 1\n" for name in names})
    write(folder, {name: (folder / name).read_text() + "mine = 1\n" for name in names})
    expected = {name: {SAM[1]: 6, rene[1]: 1, ME[1]: 1} for name in names}
    assert owned(app, folder) == expected | {"latin.py": {SAM[1]: 2}, "empty.py": {}}
    people = app.inner.knowledge.people_of(Caller(path=str(folder))).people
    assert "René Ó" in [each.name for each in people]


def garble_values(folder):
    with closing(sqlite3.connect(folder / "blame.db")) as database, database:
        assert database.execute("UPDATE changes SET batch = zeroblob(99)").rowcount


@pytest.mark.slow
@pytest.mark.parametrize(
    "harm", [shutil.rmtree, lambda f: (f / "blame.db").write_text("junk"), garble_values]
)
def test_a_lost_or_damaged_store_is_made_again(app, repo, harm):
    expected = owned(app, repo)
    app.close()
    (folder,) = (app.data / "index").glob("blame-*")
    harm(folder)
    app.open()
    assert owned(app, repo) == expected
