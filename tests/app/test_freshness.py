"""Each change is followed by a search at once, with no sleep between."""

import random
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from pensieve.app.indexing import indexer, polling, sweeping
from pensieve.app.indexing.polling import Doubted, Polling
from pensieve.sources.files.watching import RecursiveWatcher, start_watcher

from support import App, commit, eventually, git, make_repo, write


@pytest.fixture(params=["watched", "polled", "recursive"])
def app(request, home, monkeypatch):
    """With inotify, with no watches to spare, and with the watcher of macOS and Windows."""
    # However busy the machine, these small repos count as quick to list.
    monkeypatch.setattr(polling, "QUICK_SECONDS", 600)
    if request.param == "recursive":
        monkeypatch.setattr(indexer, "start_watcher", RecursiveWatcher)
    application = App(home / ".pensieve")
    if request.param == "polled":
        application.configure(max_watches=0)
    yield application
    application.close()


@pytest.fixture
def repo(app, home):
    folder = make_repo(
        home / "r", {"src/a.py": "apple", "src/deep/b.py": "banana", ".gitignore": "out/\n"}
    )
    app.search("apple", folder)
    return folder


def test_saves(app, repo):
    for number in range(15):
        write(repo, {"src/a.py": f"edit{number:02}"})
        assert [hit.snippet for hit in app.search(f"edit{number:02}").hits] == [f"edit{number:02}"]
    assert app.titles("apple") == []


def test_deletes_renames_and_new_folders(app, repo):
    (repo / "src/a.py").unlink()
    assert app.titles("apple") == []
    (repo / "src").rename(repo / "lib")
    assert app.titles("banana") == ["lib/deep/b.py"]
    write(repo, {"lib/deep/c.py": "cherry", "x/y/z/d.py": "cherry"})
    assert set(app.titles("cherry")) == {"lib/deep/c.py", "x/y/z/d.py"}


def test_a_branch_switch(app, repo):
    git(repo, "switch", "-qc", "feature")
    git(repo, "rm", "-q", "src/deep/b.py")
    commit(repo, {"src/a.py": "apricot"})
    for branch, word in (("main", "banana"), ("feature", "apricot"), ("main", "apple")):
        git(repo, "switch", "-q", branch)
        found = {each for each in ("apple", "banana", "apricot") if app.titles(each)}
        assert found == ({"apricot"} if word == "apricot" else {"apple", "banana"})


def test_changes_to_what_git_ignores(app, repo):
    write(repo, {"out/c.py": "cherry", "out/d.py": "damson"})
    assert app.titles("cherry") == []
    git(repo, "add", "-f", "out/c.py")
    assert app.titles("cherry damson") == ["out/c.py"]
    write(repo, {".gitignore": ""})
    assert app.titles("damson") == ["out/d.py"]
    write(repo, {".git/info/exclude": "d.py"})
    assert app.titles("damson") == []


def test_a_folder_swapped_for_a_link(app, repo, home):
    write(home / "outside", {"b.py": "banana outside"})
    shutil.rmtree(repo / "src/deep")
    (repo / "src/deep").symlink_to(home / "outside")
    assert app.titles("banana outside") == []


def test_edits_made_while_the_daemon_was_down(app, repo):
    app.close()
    write(repo, {"src/a.py": "mango"})
    (repo / "src/deep/b.py").unlink()
    app.open()
    assert app.titles("mango apple banana") == ["src/a.py"]


def test_random_changes_leave_the_index_equal_to_the_disk(app, repo):
    generator = random.Random(3)

    def place():
        return repo.joinpath("w", *generator.choices("pqr", k=generator.randint(1, 3)))

    for _ in range(40):
        for _ in range(generator.randint(1, 4)):
            source, target = place(), place()
            try:
                match generator.choice(["write", "write", "move", "remove"]):
                    case "write":
                        write(source.parent, {source.name: f"token {generator.random()}"})
                    case "move":
                        source.rename(target)
                    case "remove":
                        shutil.rmtree(source) if source.is_dir() else source.unlink()
            except OSError:
                pass  # Such as moving a folder into itself.
        on_disk = {path: path.read_text() for path in repo.glob("w/**/*") if path.is_file()}
        assert {
            Path(hit.path): hit.snippet for hit in app.search("token", limit=200).hits
        } == on_disk


def test_a_change_is_indexed_with_no_search_to_prompt_it(app, repo):
    app.configure(sweep_seconds=1)
    write(repo, {"new.py": "word"})
    assert eventually(lambda: app.source(repo).files == 4)


def test_a_search_lists_its_own_repo_and_the_others_only_if_all_are_quick():
    few = [Doubted(name, 0.05, 1, is_watched=True) for name in "abc"]
    many = [Doubted(name, 0.05, 100, is_watched=True) for name in "abcdefghij"]
    assert Polling().choose(few, {"b"}, 0) == (["b", "a", "c"], [])
    assert Polling().choose(many, {"b"}, 0) == (["b"], [])
    for age, before in ((10, []), (40, ["large"])):
        large = Doubted("large", 3, age, is_watched=False)
        assert Polling().choose([large], {"large"}, 0) == (before, [])


def test_large_polled_sources_take_turns_behind_the_searches():
    chooser, listed_at, listings = Polling(), dict.fromkeys("abcdef", -100), Counter()
    for now in range(3600):
        doubted = [Doubted(name, 2, now - at, is_watched=False) for name, at in listed_at.items()]
        before, after = chooser.choose(doubted, (), now)
        assert before == []
        listed_at |= dict.fromkeys(after, now)
        listings.update(after)
    assert listings == dict.fromkeys("abcdef", 10)


def test_a_large_polled_source_is_current_for_its_caller_and_soon_for_others(home, monkeypatch):
    monkeypatch.setattr(polling, "QUICK_SECONDS", 0)
    monkeypatch.setattr(polling, "_OVERDUE_SECONDS", 0)
    with closing(App(home / ".pensieve")) as app:
        app.configure(max_watches=0)
        app.search("apple", repo := make_repo(home / "r", {"a.py": "apple"}))
        write(repo, {"b.py": "banana"})
        assert app.titles("banana", cwd=repo) == ["b.py"]
        write(repo, {"c.py": "cherry"})
        eventually(lambda: app.titles("cherry") == ["c.py"])


def test_sweeps_list_small_sources_each_time_and_large_ones_in_turn():
    costs = {"small": 0.02, "also small": 0.1} | {f"large {n}": 3.0 for n in range(10)}
    listed = Counter(each for number in range(1000) for each in sweeping.due(number, costs))
    assert listed.keys() == costs.keys()
    assert listed["small"] == listed["also small"] == 1000
    assert sum(costs[each] * times for each, times in listed.items()) / 1000 < 1


@pytest.mark.parametrize("start", [start_watcher, RecursiveWatcher])
def test_a_closed_watcher_ignores_late_callers(tmp_path, start):
    watcher = start(print)
    assert watcher.add(str(tmp_path))
    watcher.close()
    watcher.remove(str(tmp_path))
    watcher.flush()
    assert not watcher.add(str(tmp_path))
