"""How vectors are made, kept and lost."""

import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest

from pensieve.core.errors import InvalidRequestError, ModelError

from chat import Chat
from fake_embeddings import FakeEmbeddings
from model_files import add_model
from support import commit, eventually, git, make_repo, write

CAR = {"sales.py": "def buy_car():\n    car.buy()\n    car.pay()\n    return car\n"}


def many(count, word="thing"):
    body = "def {0}_{1}():\n    one({1})\n    two()\n    three()\n"
    return {f"{word}{n}.py": body.format(word, n) for n in range(count)}


def filled(app, folder):
    app.choose(folder, "on")
    return app.inner.sync(vectors=True).meaning


def documents(server):
    return [text for text in server.texts if text != "ready"]


def test_nothing_is_embedded_twice(meant, home, server):
    shop = make_repo(home / "shop", CAR | many(5))
    status = filled(meant, shop)
    assert (status.state, status.items.done, status.items.total) == ("ready", 6, 6)

    git(shop, "switch", "-qc", "side")
    commit(shop, {"sales.py": "def other(): pass\n"})
    filled(meant, shop)
    git(shop, "switch", "-q", "main")
    filled(meant, shutil.copytree(shop, home / "copy"))
    meant.close()
    shutil.rmtree(next((meant.data / "index").glob("words-*")))
    meant.open()
    meant.inner.sync(vectors=True)
    assert len(documents(server)) == len(set(documents(server)))
    assert meant.titles("purchase automobile", shop) == ["sales.py"]


def test_outlines_come_first_and_the_repo_in_use_before_others(app, home, server):
    used = make_repo(home / "used", many(3, "used") | {"notes.md": "prose"})
    app.choose(used, "on")
    app.choose(make_repo(home / "idle", many(3, "idle") | {"test_it.py": "check = 1"}), "on")
    app.search("anything", scope="auto", cwd=used)
    app.inner.models.use(server.url)
    app.inner.sync(vectors=True)

    def stage(text):
        word = next(each for each in ("used", "idle", "notes", "test") if text.startswith(each))
        return word + " body" * ("\n" in text)

    stages = list(dict.fromkeys(map(stage, documents(server))))
    assert stages == ["used", "idle", "used body", "idle body", "notes", "test"]


@pytest.mark.slow
def test_a_kill_loses_one_batch(cli, home, server):
    cli.json("repo", "index", make_repo(home / "shop", CAR | many(400)))
    cli.json("models", "use", server.url)
    eventually(lambda: len(server.texts) > 300)
    server.hold()
    assert server.is_waiting.wait(30)
    before = set(server.texts)
    psutil.Process(cli.json("status")["pid"]).kill()
    eventually(lambda: not cli.processes())
    server.release()

    assert cli.json("sync", "--vectors")["meaning"]["state"] == "ready"
    assert sum(server.texts.count(text) > 1 for text in before) <= 256 < len(before)
    assert cli.json("search", "purchase automobile")["hits"][0]["title"] == "sales.py"


def test_a_search_does_not_wait_for_a_model_that_is_loading(meant, home, server):
    filled(meant, make_repo(home / "shop", CAR))
    meant.restart()
    eventually(lambda: not meant.inner.status().busy)
    with server.held():
        found = meant.search("buy a car")
    assert (found.mode, found.warming, len(found.hits)) == ("words", True, 1)
    assert found.notes == ["Searched by words only. The model is loading."]
    eventually(lambda: meant.search("buy a car").mode == "hybrid")


def test_an_idle_model_leaves_and_comes_back(meant, home):
    meant.configure(model_idle_seconds=1)
    filled(meant, make_repo(home / "shop", CAR))
    space = meant.inner.embedding.serving
    eventually(lambda: space.asker.pid is None and space.filler().pid is None)
    # Words find nothing for this, so it waits for the model.
    assert meant.titles("purchase automobile") == ["sales.py"]


def test_offline_it_searches_by_words_and_says_so(app, home):
    app.choose(make_repo(home / "shop", CAR), "on")
    with pytest.raises(ModelError, match="Granite"):
        app.inner.sync(vectors=True)
    found, status = app.search("buy a car"), app.inner.status()
    assert (found.mode, len(found.hits)) == ("words", 1)
    assert found.notes == [f"Searched by words only. {status.meaning.problem}"]
    assert (status.mode, status.busy, status.meaning.state) == ("words", False, "failed")


def test_a_server_that_fails_and_recovers(meant, home, server):
    shop = make_repo(home / "shop", CAR)
    filled(meant, shop)
    server.fail(401)
    write(shop, {"new.py": "def call_doctor(): pass"})
    with pytest.raises(ModelError):
        meant.inner.sync(vectors=True)
    found = meant.search("call the doctor")
    assert (found.hits[0].title, found.mode) == ("new.py", "words")
    assert "words only" in found.notes[0]
    server.recover()
    meant.inner.sync(vectors=True)
    assert meant.titles("physician") == ["new.py"]


def test_a_server_that_swaps_its_model(meant, home, server):
    shop = make_repo(home / "shop", CAR)
    filled(meant, shop)
    server.width = 100
    meant.restart()
    assert meant.titles("buy a car") == ["sales.py"]
    write(shop, {"new.py": "def call_doctor(): pass"})
    meant.inner.sync(vectors=True)
    assert meant.titles("purchase automobile") == ["sales.py"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", [b"", b"not a database" * 999, None])
def test_damaged_vectors_are_made_again(meant, home, damage):
    filled(meant, make_repo(home / "shop", CAR))
    meant.close()
    (file,) = meant.data.glob("index/vectors-*/files.db")
    file.write_bytes(file.read_bytes()[:20_000] if damage is None else damage)
    meant.open()
    meant.inner.sync(vectors=True)
    assert meant.titles("purchase automobile") == ["sales.py"]


def test_forgetting_takes_the_vectors_too(meant, home, server):
    secret = "buy the purple car"
    Chat(home).turn(secret).save()
    meant.inner.setup.start("threads")
    filled(meant, make_repo(home / "shop", {"plan.md": f"We {secret}."}))

    def stored():
        for file in meant.data.glob("index/vectors-*/*.db"):
            with closing(sqlite3.connect(file)) as database:
                yield from (each for (each,) in database.execute("SELECT vector FROM texts"))

    before = set(stored())
    server.texts.clear()
    meant.inner.forgetting.text(secret)
    meant.inner.sync(vectors=True)
    left = b"".join(each.read_bytes() for each in meant.data.glob("index/vectors-*/*"))
    assert before
    assert not any(vector in left for vector in before)
    assert not any("purple" in text for text in server.texts)


def test_a_key_goes_to_its_own_server_and_nowhere_else(app, home):
    with FakeEmbeddings(key="sk-very-secret") as locked, FakeEmbeddings(key="another") as other:
        app.inner.models.use(locked.url, "small", "sk-very-secret")
        assert filled(app, make_repo(home / "shop", CAR)).state == "ready"
        assert {body["model"] for body in locked.requests} == {"small"}
        shown = [app.inner.settings.current(), app.inner.models.offers(), app.inner.about()]
        assert "very-secret" not in repr(shown)
        app.configure(search_by_meaning="off")
        assert locked.url.split("/")[2] in repr(app.inner.about())

        app.inner.models.use(other.url)
        with pytest.raises(ModelError, match="wants a key"):
            app.inner.sync(vectors=True)
        asked = len(locked.requests)
        app.search("buy a car")
        assert len(locked.requests) == asked


@pytest.mark.slow
def test_the_old_model_answers_until_the_new_one_has_caught_up(app, home, server):
    add_model("granite", app.data / "models")
    files = {
        "net.py": "def backoff(attempt):\n    sleep(2**attempt)\n",
        "users.py": "def hash_password(password):\n    return scrypt(password)\n",
        "art.py": "def resize(image, width):\n    return image.thumbnail(width)\n",
    }
    filled(app, make_repo(home / "shop", files))
    assert app.titles("wait longer after each failed try")[0] == "net.py"
    assert app.titles("make a photo smaller")[0] == "art.py"

    with server.held():
        app.inner.models.use(server.url)
        assert server.is_waiting.wait(30)
        assert app.titles("make a photo smaller")[0] == "art.py"
        app.restart()
        eventually(lambda: app.titles("make a photo smaller")[:1] == ["art.py"])
        assert app.inner.status().meaning.serving.startswith("Granite")
    with pytest.raises(InvalidRequestError, match="in use"):
        app.inner.models.remove(server.url)

    assert "127.0.0.1" in app.inner.sync(vectors=True).meaning.serving
    assert not app.inner.models.remove("granite").models[0].downloaded
    assert not list(app.data.glob("index/vectors-*granite*"))


def test_a_text_that_the_model_refuses_costs_no_other(meant, home, server, monkeypatch):
    answer = server.answer

    def picky(path, authorization, body):
        return (400, "no", {}) if "poison" in str(body) else answer(path, authorization, body)

    monkeypatch.setattr(server, "answer", picky)
    status = filled(meant, make_repo(home / "shop", CAR | many(9) | {"bad.md": "poison"}))
    assert (status.state, status.unread[0][:7]) == ("ready", "bad.md ")
    assert meant.titles("purchase automobile") == ["sales.py"]


def test_a_server_that_hangs_is_left_at_once(meant, home, server):
    shop = make_repo(home / "shop", CAR)
    filled(meant, shop)
    with server.held(), FakeEmbeddings() as other:
        write(shop, {"new.py": "def call_doctor(): pass"})
        assert server.is_waiting.wait(30)
        meant.inner.models.use(other.url)
        asked = len(server.requests)
        meant.search("buy a car")
        assert meant.inner.sync(vectors=True).meaning.state == "ready"
        assert len(server.requests) == asked


def test_an_edit_does_not_bring_a_retry_forward(meant, home, server):
    server.fail(401)
    shop = make_repo(home / "shop", CAR)
    with pytest.raises(ModelError):
        filled(meant, shop)
    write(shop, many(2))
    assert not meant.inner.sync().busy


def test_an_agent_that_is_switched_off_leaves_no_vectors(meant, home):
    Chat(home).turn("Buy a car").save()
    meant.inner.setup.start("threads")
    meant.inner.sync(vectors=True)
    meant.configure(disabled=["agents/claude"])
    meant.inner.sync(vectors=True)
    with closing(sqlite3.connect(next(meant.data.glob("index/vectors-*/sessions.db")))) as database:
        assert database.execute("SELECT count(*) FROM texts").fetchone() == (0,)
