import json
import shutil
from pathlib import Path

import pytest

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError

from chat import Chat, stored_bytes
from fake_embeddings import FakeEmbeddings
from scripted import ALL, connected, issue, note, state
from support import eventually, make_repo, write
from workshop import Shop

NOTES = [
    note(
        "1", "Queue decision", "We chose ABC-12: retries ABC-12 go on the queue.", author="Bo Lind"
    ),
    note("2", "Test plan: emergency kit", "The queue is drained first.", days=20),
]


def test_items_are_found_by_kind_person_time_and_key_before_any_setup(app, home):
    issues = [issue("ABC-12", description="Totals are off."), issue("ABC-120", "After ABC-12")]
    connected(app, home, "tracker", issues=issues)
    connected(app, home, "chat", notes=NOTES)
    repo = make_repo(home / "shop", {"abc_12.py": "# ABC-12, ABC-12\n", "queue.md": "The queue"})
    app.choose(repo, "on")
    app.configure(exclude_files=["*.md"])

    assert sorted(app.titles("queue kind:message")) == [each["title"] for each in NOTES]
    assert app.titles("queue by:lind") == app.titles("queue since:7d") == ["Queue decision"]
    assert app.titles("kind:ticket by:ada totals") == ["ABC-12 Fix the cart"]
    assert app.titles("totals kind:doc") == []
    for query in ("ABC-12", "abc-12"):
        assert app.titles(query)[0] == "ABC-12 Fix the cart"
    assert app.search("kind:ticket ABC-12").hits[0].snippet == "Totals are off."
    (hit,) = app.search("totals").hits
    assert (hit.kind, hit.source, hit.snippet) == (
        "ticket",
        "connections/tracker",
        "Totals are off.",
    )
    assert Path(hit.path) == app.data / "connections/tracker/ABC-12.md"
    assert 'status: "Todo"' in app.inner.reader.read(hit.id, ALL, start=1).text
    assert app.inner.reader.read("abc-12", ALL).path == hit.path


@pytest.mark.slow
def test_a_connection_is_a_source_that_can_be_scoped_switched_off_and_dropped(app, home):
    service = connected(app, home, "chat", notes=NOTES)
    write(app.data / "connections", {".oauth/chat.json": "queue zebrafinch"})
    app.configure(folders=[app.data / "connections"], scopes={"talk": ["connections/chat"]})
    assert len(app.titles("queue", scope="talk")) == 2
    assert app.titles("zebrafinch") == app.titles("queue kind:message", path=home) == []
    app.choose(home, "removed")
    with pytest.raises(InvalidRequestError, match="data folder"):
        app.search("zebrafinch", app.data / "connections/.oauth")

    app.inner.management.switch("connections/chat", on=False)
    assert app.titles("queue") == []
    assert (state(app, "chat").state, state(app, "chat").items) == ("off", 2)
    with pytest.raises(OutOfScopeError, match="Only the user"):
        app.inner.management.switch("connections/chat", on=True)
    service.set(fault="die")
    app.inner.registry.switch("chat", on=True)
    assert len(app.titles("queue")) == 2

    shutil.rmtree(app.data / "connections/chat")
    eventually(lambda: len(app.titles("queue")) == 2)
    app.inner.registry.remove("chat")
    app.inner.collector.drop("chat")
    app.restart()
    assert app.titles("queue") == []
    assert not (app.data / "connections/chat").exists()


@pytest.mark.slow
def test_a_repos_own_scope_holds_the_items_of_its_threads_and_no_others(threads, home):
    shop = Shop(home)
    shop.session(branch="abc-12-cart").write("a.py").commit().end()
    done = issue("ABC-13", "Old cart work", "Done")
    connected(threads, home, "tracker", issues=[issue("ABC-12"), done, issue("ABC-14", "New cart")])
    about_a_todo = [note("3", "Open quokka ABC-14"), note("4", "DM quokka ABC-14", private=True)]
    connected(threads, home, "chat", notes=NOTES + about_a_todo)
    threads.inner.sync()
    other = make_repo(home / "other", {"a.py": ""})

    def found(cwd, query):
        return sorted(threads.titles(query, scope="auto", cwd=cwd))

    assert found(shop.root, "cart kind:ticket") == ["ABC-12 Fix the cart", "ABC-14 New cart"]
    assert found(shop.root, "queue kind:message") == ["Queue decision"]
    assert found(other, "cart kind:ticket") == ["ABC-14 New cart"]
    assert found(other, "quokka") == ["Open quokka ABC-14"]
    for query in ("drained kind:message", "drained"):
        assert "--scope all" in threads.search(query, None, "auto", other).notes[-1]
    folder, caller = threads.data / "connections/tracker", Caller("auto", str(shop.root))
    assert "Fix the cart" in threads.inner.reader.read(str(folder / "ABC-12.md"), caller).text
    for hidden in (folder / "ABC-13.md", folder):
        with pytest.raises(OutOfScopeError):
            threads.inner.reader.read(str(hidden), caller)


@pytest.mark.slow
def test_items_are_found_by_meaning_within_the_scope(threads, home):
    shop = Shop(home)
    shop.session(branch="abc-1").write("a.py").commit().end()
    issues = [issue("ABC-1", "Buy a car"), issue("ABC-2", "Buy the car", "Done")]
    connected(threads, home, "tracker", issues=issues)
    with FakeEmbeddings({"purchase": "buy", "automobile": "car"}) as server:
        threads.inner.models.use(server.url)
        threads.inner.sync(vectors=True)
        query = "purchase automobile kind:ticket"
        assert len(threads.titles(query)) == 2
        (hit,) = threads.search(query, scope="auto", cwd=shop.root).hits
        assert hit.snippet == "# ABC-1 Buy a car"


@pytest.mark.slow
def test_a_forgotten_text_is_nowhere_and_stays_out(app, home):
    said = "the Bluefinch merger"
    service = connected(app, home, "chat", notes=[note("1", "News", said), note("2", said)])
    service.set(notes=[note("1", "News", "Nothing to see.", days=0), note("2", said)])
    app.inner.sync()
    assert app.titles("bluefinch")
    assert app.inner.forgetting.text(said, dry_run=True).items == 2
    app.inner.forgetting.text(said)
    app.inner.sync()
    assert (app.titles("bluefinch"), app.titles("nothing")) == ([], ["News"])
    app.restart()
    assert b"bluefinch" not in stored_bytes(app.data)


def looked_up(home, tool, result, **arguments):
    chat = Chat(home).user("Look it up")
    chat.call(tool, **arguments).result(json.dumps(result)).reply("Done.").save()
    return chat


@pytest.mark.slow
def test_results_in_sessions_are_items_until_their_session_is_forgotten(threads, home):
    first = looked_up(home, "mcp__linear__get_issue", issue("ABC-7", "Ospreys"), id="ABC-7")
    looked_up(home, "mcp__pensieve__search", "herons", query="birds")
    looked_up(home, "mcp__wiki__create_page", "egrets")
    looked_up(home, "mcp__slack__read_thread", "puffins")
    threads.inner.registry.switch("sessions", on=True)
    threads.inner.sync()
    assert threads.titles("ospreys kind:ticket") == ["ABC-7 Ospreys"]
    assert [each.item.private for each in threads.inner.collector.items()].count(True) == 1
    assert (state(threads, "sessions").items, threads.inner.collector.tickets()) == (2, ())

    first.call("mcp__wiki__get_page", id="p").result("gannets").save()
    threads.inner.sync()
    assert len(threads.titles("gannets kind:page")) == 1

    threads.inner.forgetting.session(first.id)
    threads.inner.sync()
    assert len(threads.titles("puffins kind:message")) == state(threads, "sessions").items == 1
    threads.restart()
    assert b"ospreys" not in (stored := stored_bytes(threads.data))
    assert b"gannets" not in stored

    threads.inner.management.switch("agents", on=False)
    threads.inner.sync()
    assert threads.titles("puffins") == []
    with pytest.raises(NotFoundError):
        state(threads, "nothing")
