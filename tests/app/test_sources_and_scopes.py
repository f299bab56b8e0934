import pytest

from pensieve import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.app.views import Caller

from support import make_repo, write


def states(app):
    return {source.name: source.state for source in app.inner.sync().sources}


def test_nothing_is_indexed_unasked(app, home):
    make_repo(home / "code/r", {"a.py": "word"})
    write(home / "Documents", {"a.md": "word"})
    assert states(app) == {}


def test_discovery(app, home):
    for path in ("code/small", "a/b/c/d/too_deep", "node_modules/excluded", ".cache/hidden"):
        make_repo(home / path, {"a.py": "word"})
    big = make_repo(home / "code/big", {f"{n}.py": "word" for n in range(4)})
    app.configure(sweep_roots=["~"], max_repo_files=3)
    assert states(app) == {"small": "on", "big": "too_large"}
    assert len(app.titles("word")) == 1
    app.configure(repos=[big], sweep_depth=5)
    assert states(app) == {"small": "on", "big": "on", "too_deep": "on"}
    app.configure(disabled=["repos/discover"])
    assert states(app) == {"big": "on"}
    app.configure(disabled=["repos/~/code/big"])
    assert states(app)["big"] == "off"
    with pytest.raises(InvalidRequestError, match="disabled"):
        app.search("word", big)


def test_a_removed_repo_stays_out_until_it_is_named_again(app, home):
    repo = make_repo(home / "r", {"a.py": "word"})
    app.configure(sweep_roots=["~"])
    assert app.titles("word") == ["a.py"]
    app.choose(repo, "removed")
    app.restart()
    assert states(app) == {"r": "off"}
    assert app.titles("word") == []
    assert app.titles("word", repo) == ["a.py"]


def test_a_skipped_repo_is_searchable_and_its_hits_are_checked_against_the_disk(app, home):
    repo = make_repo(home / "r", {"moved.py": "word here", "deleted.py": "word"})
    app.search("word", repo)
    app.choose(repo, "skipped")
    write(repo, {"moved.py": "\n\nword here", "new.py": "word"})
    (repo / "deleted.py").unlink()
    assert [(hit.title, hit.line, hit.edited) for hit in app.search("word", repo).hits] == [
        ("moved.py", 3, True)
    ]
    app.choose(repo, "on")
    assert {(hit.title, hit.edited) for hit in app.search("word").hits} == {
        ("moved.py", False),
        ("new.py", False),
    }


def test_a_path_limits_a_search_to_that_folder(app, home):
    repo = make_repo(
        home / "r",
        {"lib/a.py": "word", "library/b.py": "word", ".gitignore": "out/", "out/c.py": "word"},
    )
    assert app.titles("word", repo / "lib") == ["lib/a.py"]
    assert states(app) == {"r": "on"}
    assert app.paths("word", repo / "out") == [repo / "out/c.py"]


def test_folders_inside_folders_are_indexed_once_and_stay_watched(app, home):
    outer = write(home / "notes", {"a.md": "word", "inner/deep/b.md": "word"})
    app.search("word", outer / "inner"), app.search("word", outer)
    assert sorted(app.paths("word")) == [outer / "a.md", outer / "inner/deep/b.md"]
    app.choose(outer / "inner", "removed")
    write(outer, {"inner/deep/c.md": "word"})
    assert len(app.paths("word")) == 3


def test_the_data_folder_is_never_indexed(app, home):
    make_repo(home, {"a.txt": "word"})
    write(app.data, {"planted.txt": "word"})
    assert app.titles("word", home) == ["a.txt"]
    with pytest.raises(InvalidRequestError, match="own data"):
        app.search("word", app.data)


def test_a_home_kept_in_git_does_not_claim_its_folders(app, home):
    make_repo(home, {".bashrc": "word"})
    app.search("word", write(home / "notes", {"a.md": "word"}))
    assert states(app) == {"notes": "on"}


@pytest.fixture
def repos(app, home):
    made = [
        make_repo(home / name, {f"src/{name}.py": "word\n", ".env": "word"})
        for name in ("billing", "ledger", "web")
    ]
    app.configure(repos=made, folders=[write(home / "specs", {"spec.md": "word"})])
    return made


def seen(app, **caller):
    return {path.stem for path in app.paths("word", **caller)}


def test_scopes(app, home, repos):
    billing, _, web = repos
    assert seen(app, scope="auto", cwd=billing / "src") == {"billing"}
    assert seen(app, scope="auto", cwd=home) == {"billing", "ledger", "web", "spec"}
    app.inner.management.save_scope(
        "pay", ["repos/~/billing", str(home / "ledger"), "files/~/specs"]
    )
    assert (
        seen(app, scope="pay")
        == seen(app, scope="auto", cwd=billing)
        == {"billing", "ledger", "spec"}
    )
    assert seen(app, scope="auto", cwd=web) == {"web"}
    app.configure(default_scope="pay")
    assert seen(app, scope=None) == {"billing", "ledger", "spec"}
    app.inner.management.delete_scope("pay")
    assert len(seen(app, scope=None)) == 4
    with pytest.raises(NotFoundError, match="no scope 'pay'"):
        app.search("word", scope="pay")


def test_a_repo_that_is_not_indexed_says_so_and_shows_no_other(app, home, repos):
    other = make_repo(home / "other", {"a.py": "word"})
    results = app.search("word", scope="auto", cwd=other)
    assert (results.hits, results.unindexed) == ([], str(other))


def test_read_reaches_only_indexed_items_in_scope(app, home, repos):
    billing, ledger, _ = repos
    write(billing, {".gitignore": "ignored.txt", "ignored.txt": "word"})
    (billing / "link.py").symlink_to(ledger / "src/ledger.py")
    (billing / "door").symlink_to(ledger)

    def read(id):
        return app.inner.reader.read(str(id), Caller("auto", str(billing)))

    assert read("src/billing.py:1").text == read(billing / "src/billing.py").text == "word"
    assert read(billing / "src").text == "billing.py"
    outside = [
        ledger / "src/ledger.py",
        ledger / "absent",
        "../ledger/src/ledger.py",
        "src/../src/billing.py",
    ]
    for id in [*outside, "link.py", "door/src/ledger.py", "door", home, app.data / "token"]:
        with pytest.raises(OutOfScopeError):
            read(id)
    for id in (".env", "ignored.txt", ".git/config", ".git", "absent.py"):
        with pytest.raises(NotFoundError):
            read(id)


def test_read_gives_bounded_windows_that_add_up_to_the_file(app, home):
    text = "\n".join(f"line {n} " + "x" * (n % 200) for n in range(1, 1501))
    app.search("line", folder := write(home / "f", {"a.txt": text}))

    def read(suffix="", **window):
        return app.inner.reader.read(f"{folder}/a.txt{suffix}", Caller("all"), **window)

    assert (read(":700").first_line, read(":700").last_line) == (695, 774)
    assert read(":3-4").text == "line 3 xxx\nline 4 xxxx"
    parts = [read(lines=2000)]
    while parts[-1].last_line < 1500:
        parts.append(read(start=parts[-1].last_line + 1, lines=2000))
    assert len(parts) > 3
    assert "\n".join(part.text for part in parts) == text


def test_a_scope_of_part_of_a_repo_is_never_chosen_by_auto(app, repos):
    write(repos[0], {"top.py": "word"})
    app.inner.management.save_scope("part", [str(repos[0] / "src")])
    assert seen(app, scope="part") == {"billing"}
    assert seen(app, scope="auto", cwd=repos[0]) == {"billing", "top"}


def test_an_answer_says_what_it_could_not_search(app, home, repos):
    app.inner.management.save_scope("s", [str(write(home / "new", {"a.md": "word"}))])
    assert "is not indexed" in app.search("word", scope="s").notes[0]
    assert app.search("word by:sam ext:py").notes == ["Nothing in this scope matches by:sam."]
    app.choose(repos[0], "skipped")
    app.inner.management.reindex()
    assert "not in the index" in app.search("word", repos[0]).notes[0]


@pytest.mark.parametrize("folder", [".ssh", ".aws/sso", "r/.git"])
def test_folders_of_credentials_are_not_read_even_when_named(app, home, folder):
    make_repo(home / "r", {})
    write(home / folder, {"notes": "word"})
    with pytest.raises(InvalidRequestError, match="never indexed"):
        app.search("word", home / folder)
    app.configure(folders=[home / folder])
    assert app.titles("word") == []
