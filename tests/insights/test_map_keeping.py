"""The atlas behind a real application, with its child process."""

import math
from pathlib import Path

import psutil
import pytest

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, OutOfScopeError

from chat import Chat, stored_bytes
from fake_embeddings import FakeEmbeddings
from scripted import connected, issue
from subjects import SUBJECTS, notes_on, text_on, unpacked
from support import commit, eventually, git, make_repo, write

ALL = Caller("all")


def points(app, caller=ALL, **options):
    app.inner.sync()
    status = app.inner.map.update(120)
    assert (status.busy, status.problem) == (False, None)
    return unpacked(app.inner.map.points(caller, **{"with_history": False} | options))


def places(found):
    return {path: each["place"] for path, each in found.items()}


def cached(app):
    return b"".join(each.read_bytes() for each in Path(app.data, "index").glob("map-*/*.db"))


@pytest.fixture
def notes(app, home):
    folder = write(home / "notes", notes_on("billing", "garden", "sailing"))
    app.configure(folders=[folder])
    return folder


@pytest.mark.slow
def test_topics_by_words_and_new_items_that_move_nothing(app, notes):
    write(notes, {"empty.md": "", "photo.png": "x"})
    app.inner.sync()
    assert not cached(app)
    topics = app.inner.topics.of(ALL, str(notes), wait=120)
    folders = [{Path(path).parent.name for path in each.files} for each in topics]
    assert sorted(map(sorted, folders)) == [["billing"], ["garden"], ["sailing"]]
    for topic, (folder,) in zip(topics, folders, strict=True):
        assert set(topic.label.split(", ")) <= {folder, *SUBJECTS[folder].split()}

    head, before = points(app)
    assert (head["basis"], head["without_text"], head["unplaced"]) == ("words", 2, 0)
    (notes / "billing/0.md").unlink()
    changes = {"new.md": text_on("garden", "new"), "billing/1.md": text_on("sailing", "turned")}
    write(notes, changes | {"garden/0.md": text_on("garden", 0) + "and a little more"})
    _, after = points(app)
    assert "billing/0.md" not in after
    for path, like in (("new.md", "garden"), ("billing/1.md", "sailing")):
        moved = after.pop(path)
        closest = min(after, key=lambda each: math.dist(after[each]["place"], moved["place"]))
        assert closest.startswith(like)
        assert moved["topic"] == before[closest]["topic"]
    assert {path: (each["place"], each["topic"]) for path, each in after.items()} == {
        path: (before[path]["place"], before[path]["topic"]) for path in after
    }


@pytest.mark.slow
def test_it_is_laid_out_again_only_when_most_is_new_or_on_request(app, notes, home):
    _, first = points(app)
    app.restart()
    more = write(home / "more", notes_on("music", each=12))
    app.configure(folders=[notes, more])
    _, second = points(app)
    assert places(first).items() < places(second).items()
    assert not {second[f"music/{n}.md"]["topic"] for n in range(12)} & {
        each["topic"] for each in first.values()
    }

    app.inner.map.update(120, afresh=True)
    _, third = points(app)
    assert not places(second).items() & places(third).items()
    assert {path: third[path]["topic"] for path in first} == {
        path: each["topic"] for path, each in first.items()
    }
    write(notes, notes_on("billing", "garden", each=25))
    assert not places(third).items() & places(points(app)[1]).items()


@pytest.mark.slow
def test_a_scope_hides_points_and_the_words_that_only_they_have(app, home):
    files = {"open/a.md": "quince jam quince", "shut/b.md": "quince zeppelin zeppelin"}
    notes = write(home / "notes", files)
    Chat(home, cwd=str(home / "elsewhere")).turn("Tune the violin", "Sonata.").save()
    app.configure(mode="threads", folders=[notes], scopes={"open": [f"files/{notes}/open"]})
    head, found = points(app)
    assert sorted(each["kind"] for each in found.values()) == ["doc", "doc", "session"]
    assert "zeppelin" in str(head["topics"])
    app.inner.topics.name_of = lambda id, words: "Zeppelins" if "quince" in words else None
    assert "Zeppelins" in [each.label for each in app.inner.topics.of(ALL)]

    head, found = points(app, Caller("open"))
    assert list(found) == ["open/a.md"]
    assert "zeppelin" not in str([head, app.inner.topics.of(Caller("open"))]).lower()


@pytest.mark.slow
def test_switches_take_things_off_the_map_and_leave_them_searchable(app, notes, home):
    write(notes, {"list.csv": text_on("garden", "csv")})
    more = write(home / "more", notes_on("music"))
    app.configure(folders=[notes, more], off_map=["files/~/more"])
    switches = app.inner.map_switches
    switches.set(None, ".CSV", on=False)
    app.inner.management.set_file_type("csv", "content")
    head, found = points(app)
    assert (len(found), head["switched_off"]) == (15, 6)
    assert "list.csv" in app.titles("tomato compost ext:csv")
    assert switches.sources_off() == [f"files/{more}"]

    app.configure(off_map=["files"])
    assert switches.set(f"files/{more}", None, on=True).off_map == [f"files/{notes}"]
    assert len(points(app)[1]) == 5
    app.configure(off_map=["files/~/notes/garden"])
    assert {path.split("/")[0] for path in points(app)[1]} == {"billing", "sailing", "music"}
    with pytest.raises(InvalidRequestError):
        switches.set(None, None, on=True)


@pytest.mark.slow
def test_what_is_forgotten_or_removed_leaves_the_cache(app, notes, home):
    secret = Chat(home, cwd=str(notes)).turn("Plan the zeppelin party", "A zeppelin it is.")
    secret.save()
    more = write(home / "more", notes_on("music"))
    app.configure(mode="threads", folders=[notes, more])
    points(app)
    assert any(secret.id in each.sessions for each in app.inner.topics.of(ALL, str(notes)))
    assert b"zeppelin" in cached(app)

    app.inner.forgetting.session(secret.id)
    assert b"zeppelin" not in stored_bytes(app.data)
    assert secret.id not in points(app)[1]
    assert b"violin" in cached(app)
    app.configure(folders=[notes])
    eventually(lambda: b"violin" not in cached(app), 120)
    assert b"tomato" in cached(app)


@pytest.mark.slow
def test_collected_items_are_on_it_until_their_connection_is_switched_off(app, home):
    tickets = [issue(f"ABC-{n}", "Moorings", description=text_on("sailing", n)) for n in (1, 2)]
    connected(app, home, "tracker", issues=tickets)
    head, found = points(app, with_history=True)
    assert {(each["source"], each["kind"]) for each in found.values()} == {
        ("connections/tracker", "ticket")
    }
    assert sorted(head["titles"].values()) == ["ABC-1 Moorings", "ABC-2 Moorings"]
    (topic,) = app.inner.topics.of(ALL)
    assert (len(topic.items), topic.files) == (2, ())
    assert not {"status", "url", "key"} & set(topic.words)

    app.inner.management.switch("connections/tracker", on=False)
    assert app.inner.topics.of(ALL, wait=0) == []
    eventually(lambda: b"mooring" not in cached(app).lower(), 120)


@pytest.mark.slow
def test_a_model_brings_together_what_shares_no_word(app, home):
    twins = dict(zip(SUBJECTS["music"].split(), SUBJECTS["garden"].split(), strict=True))
    notes = write(home / "notes", notes_on("billing", "garden", "sailing", "music", each=4))
    app.configure(folders=[notes])
    assert points(app)[0]["basis"] == "words"
    with FakeEmbeddings(twins) as server:
        app.configure(search_by_meaning="on", search_model=server.url, search_model_name="m")
        app.inner.sync(vectors=True)
        head, found = points(app)
        assert head["basis"] == "meaning"
        assert found["music/0.md"]["topic"] == found["garden/0.md"]["topic"]
        assert found["music/0.md"]["topic"] != found["billing/0.md"]["topic"]
        app.restart()
        assert places(points(app)[1]) == places(found)
        app.configure(search_by_meaning="off")
        assert points(app)[0]["basis"] == "words"


@pytest.mark.slow
def test_it_gets_over_a_damaged_cache_and_a_killed_child(app, notes):
    _, before = points(app)
    app.close()
    next(Path(app.data, "index").glob("map-*/atlas.db")).write_bytes(b"rubbish" * 1000)
    app.open()
    app.inner.sync()
    known = set(psutil.Process().children())
    app.inner.map.update()
    eventually(lambda: set(psutil.Process().children()) - known).pop().kill()
    assert places(points(app)[1]) == places(before)


@pytest.mark.slow
def test_a_repo_has_authors_commit_times_and_blame(app, home):
    repo = make_repo(home / "shop", notes_on("billing"), date="2024-01-02T03:04:05Z")
    write(repo, {"billing/0.md": text_on("billing", 0) + "one\ntwo\n"})
    git(repo, "commit", "-am", "More", "--author=Ada <ada@example.com>")
    commit(repo, {"other.md": "quince"})
    app.configure(repos=[repo], scopes={"none": [f"files/{home}/nowhere"]})

    def blamed():
        found = points(app, with_history=True)[1]
        return all(each["author"] for each in found.values()) and found

    found = eventually(blamed, 120)
    assert found["billing/0.md"]["author"]["name"] == "Ada"
    assert found["billing/1.md"]["time"] == 1704164645
    blame = app.inner.authorship.blame(str(repo / "billing/0.md"), ALL)
    names = {each.id: each.name for each in blame.owners.people}
    assert [(run.first, run.lines, names[run.person] == "Ada") for run in blame.runs] == [
        (1, 1, False),
        (2, 2, True),
    ]
    assert "Ada" in [
        each.name for each in app.inner.authorship.people(str(repo), ALL).owners.people
    ]
    with pytest.raises(OutOfScopeError):
        app.inner.authorship.blame(str(repo / "other.md"), Caller("none"))
