"""Worktrees, clones and repos inside repos."""

import shutil

import pytest

from pensieve.app.views import Caller

from support import commit, git, make_repo, write


@pytest.fixture
def main(home):
    files = {
        "same.py": "common",
        "edited.py": "common original",
        "removed.py": "common",
        ".gitignore": ".claude/",
    }
    return make_repo(home / "main", files)


@pytest.fixture(params=["beside", "inside", "clone"])
def other(request, main, home):
    folder = main / ".claude/worktrees/x" if request.param == "inside" else home / "other"
    if request.param == "clone":
        git(home, "clone", "-q", main, folder)
        git(folder, "switch", "-qc", "feature")
    else:
        git(main, "worktree", "add", "-q", "-b", "feature", folder)
    write(folder, {"edited.py": "common changed", "added.py": "common"})
    (folder / "removed.py").unlink()
    return folder


def test_only_the_files_that_differ_are_indexed_and_they_carry_the_branch(app, main, other):
    app.search("x", main), app.search("x", other)
    assert app.source(other).files == 2
    found = {(hit.path, hit.branch) for hit in app.search("common", scope="auto", cwd=main).hits}
    assert found == {
        (str(main / name), None) for name in ("same.py", "edited.py", "removed.py")
    } | {(str(other / name), "feature") for name in ("edited.py", "added.py")}


def test_from_inside_it_shows_its_own_files_and_paths(app, main, other):
    app.search("x", main)
    assert set(app.paths("common", other)) == {
        other / name for name in ("same.py", "edited.py", "added.py")
    }
    assert app.paths("original", other) == []
    assert app.paths("same", scope="auto", cwd=other) == [other / "same.py"]
    assert app.paths("edited", scope="auto", cwd=other) == [other / "edited.py", main / "edited.py"]
    assert app.inner.reader.read("same.py", Caller("auto", str(other))).path == str(
        other / "same.py"
    )


def test_it_keeps_its_files_when_the_main_checkout_changes(app, main, other):
    app.search("x", main), app.search("x", other)
    write(main, {"same.py": "different", "edited.py": "common changed"})
    assert set(app.paths("common", other)) == {
        other / name for name in ("same.py", "edited.py", "added.py")
    }
    assert app.paths("different", other) == []
    (main / "same.py").unlink()
    assert app.paths("same", other) == [other / "same.py"]


def test_worktrees_come_and_go_by_themselves(app, main, home):
    app.search("x", main)
    git(main, "worktree", "add", "-q", "-b", "first", tree := home / "tree")
    write(tree, {"new.py": "fresh"})
    assert [hit.branch for hit in app.search("fresh").hits] == ["first"]
    git(tree, "switch", "-qc", "second")
    assert [hit.branch for hit in app.search("fresh").hits] == ["second"]
    git(main, "worktree", "remove", "--force", tree)
    assert app.titles("fresh") == []
    assert [source.path for source in app.inner.sync().sources] == [str(main)]


def test_clones_of_one_remote_survive_the_loss_of_the_first(app, home):
    first, second = (make_repo(home / name, {"a.py": "word"}) for name in ("first", "second"))
    git(first, "remote", "add", "origin", "https://token@example.com/acme/shop.git")
    git(second, "remote", "add", "origin", "git@example.com:acme/shop")
    app.search("x", first), app.search("x", second)
    assert app.paths("word") == [first / "a.py"]
    assert app.source(second).repo == "example.com/acme/shop"
    shutil.rmtree(first)
    assert app.paths("word") == [second / "a.py"]


def test_submodules_and_a_folder_of_repos(app, home):
    library = make_repo(home / "library", {"lib.py": "word", ".gitignore": "*.log"})
    outer = make_repo(home / "code/outer", {"app.py": "word"})
    git(outer, "submodule", "add", "-q", library, "deps/library")
    commit(outer, {"deps/library/noise.log": "word"})
    write(home / "code", {"notes.md": "word"})
    expected = {home / "code/notes.md", outer / "app.py", outer / "deps/library/lib.py"}
    assert set(app.paths("word", home / "code")) == expected
    assert len(app.paths("word", scope="auto", cwd=outer)) == 2
    app.restart()
    assert set(app.paths("word")) == expected


def test_a_folder_that_becomes_a_repo_and_back(app, home):
    folder = write(home / "f", {"a.py": "word", "b.log": "word", ".gitignore": "*.log"})
    assert len(app.titles("word", folder)) == 2
    git(folder, "init", "-q")
    assert app.titles("word", folder) == ["a.py"]
    shutil.rmtree(folder / ".git")
    assert len(app.titles("word", folder)) == 2


def test_a_repo_that_is_deleted_and_made_again(app, home):
    repo = make_repo(home / "r", {"a.py": "before"})
    app.search("x", repo)
    shutil.rmtree(repo)
    make_repo(repo, {"b.py": "after"})
    assert app.titles("before after", repo) == ["b.py"]
    write(repo, {"c.py": "later"})
    git(repo, "switch", "-qc", "next")
    assert app.titles("later") == ["c.py"]
    assert app.source(repo).branch == "next"


def test_every_hit_can_be_read_from_anywhere(app, main, other):
    app.search("x", main)
    for hit in app.search("common", other).hits:
        assert app.inner.reader.read(hit.id, Caller("all")).path == hit.path
    assert "removed.py" not in app.inner.reader.read(str(other), Caller("all")).text


def test_the_main_checkout_s_version_of_a_file_is_labelled_and_comes_second(app, main, other):
    app.search("x", main), app.search("x", other)
    hits = app.search("common original", scope="auto", cwd=other).hits
    assert [hit.branch for hit in hits if hit.path == str(main / "edited.py")] == ["main"]


@pytest.mark.parametrize(("choice", "state"), [("removed", "off"), ("skipped", "skipped")])
def test_a_choice_about_a_worktree_leaves_the_main_checkout_alone(app, main, home, choice, state):
    git(main, "worktree", "add", "-q", tree := home / "tree")
    app.search("x", tree)
    app.choose(tree, choice)
    assert (app.source(main).state, app.source(tree).state) == ("on", state)
    app.choose(tree, "on")
    app.choose(main, choice)
    assert [source.state for source in app.inner.status().sources if source.state == "on"] == []


def test_a_worktree_that_was_named_leaves_no_trace(app, main, home):
    git(main, "worktree", "add", "-q", tree := home / "tree")
    app.choose(tree, "on")
    git(main, "worktree", "remove", tree)
    assert [source.path for source in app.inner.sync().sources] == [str(main)]
